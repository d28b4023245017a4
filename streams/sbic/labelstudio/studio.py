"""One project on a Label Studio server, through the official SDK. No call writes an annotation."""

import json
import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

import httpx
import msgspec
from label_studio_sdk import LabelStudio
from label_studio_sdk.core.api_error import ApiError
from label_studio_sdk.core.parse_error import ParsingError
from msgspec import UNSET

from sbic.errors import BadInput, Unavailable
from sbic.labelstudio.listing import FIELDS, listed
from sbic.labelstudio.objects import MARK, Change, Listed, Project, Score, Task
from sbic.labelstudio.options import TOKEN_VARIABLE, Address
from sbic.labelstudio.retries import RetryingAuth, get_backoff_seconds

log = logging.getLogger(__name__)

_FULL_PAGE, _ID_PAGE = 100, 2_000
_TIMEOUT_SECONDS = 60
_MAX_URL_LENGTH = 400


class Unreachable(Unavailable):
    """The server gave no usable answer. Asking again may work."""


class Refused(Unreachable):
    """The server answered with an error."""

    def __init__(self, message: str, status: int | None) -> None:
        super().__init__(message)
        self.status = status


class Studio:
    """Reads the project, and writes its settings and its tasks' places in the queue.

    A scan requests a page up to `max_page_attempts` times. `outage_seconds` is the total time that
    scans have lost to failed attempts.
    """

    def __init__(self, address: Address, max_page_attempts: float = 5) -> None:
        self.address, self._max_page_attempts = address, max_page_attempts
        self.outage_seconds = 0.0
        auth = RetryingAuth(lambda: self._sdk.get_auth_headers(refresh=True))
        client = httpx.Client(auth=auth, timeout=_TIMEOUT_SECONDS, follow_redirects=True)
        with self._asking("sign in"):
            self._sdk: LabelStudio = LabelStudio(  # type: ignore[no-untyped-call]
                base_url=address.url, api_key=address.token, max_retries=0, httpx_client=client
            )

    def project(self) -> Project:
        # The whole object holds passwords, and counts that cost the server a pass over the tasks.
        few: Any = {"additional_query_parameters": {"include": ",".join(Project.__struct_fields__)}}
        try:
            with self._asking("read the project"):
                get = self._sdk.projects.with_raw_response.get
                found = get(self.address.project, request_options=few).data
                return msgspec.convert(found, Project, from_attributes=True)
        except TypeError:  # The SDK's answer to JSON that is no object.
            raise Unreachable(f"{self.address.url} is not Label Studio's. Check --url.") from None
        except Refused as error:
            if error.status != 404:
                raise
            raise BadInput(
                f"{self.address.url} has no project {self.address.project} for this token. Give"
                " the server's own address, and the number after /projects/ in the project's."
            ) from None

    def identify_server(self, project: Project) -> str:
        """Return the server's address, and the creation time of the project's organization.

        The time tells apart two servers with one address, such as localhost on two hosts.
        """
        options: Any = {"additional_query_parameters": {"fields": "id,created_at"}}
        with self._asking("list the organizations"):
            try:
                organizations = self._sdk.organizations.list(request_options=options)
            except ApiError as error:
                if error.status_code not in (403, 404):
                    raise
                organizations = []
        url = str(httpx.URL(self.address.url))[:_MAX_URL_LENGTH]
        for organization in organizations:
            if organization.id == project.organization and organization.created_at:
                return f"{url} (created {organization.created_at.astimezone(UTC).isoformat()})"
        return url

    def latest(self) -> tuple[int, datetime | None]:
        """Return how many tasks there are, and when one last changed, by the server's clock."""
        page = self._page("id,updated_at", 1, {"ordering": ["-tasks:updated_at"]})
        return page.total, page.tasks[0].updated_at if page.tasks else None

    def tasks(self, project: Project, since: datetime | None = None) -> Iterator[list[Listed]]:
        """Yield, a page at a time, all the tasks or those that changed after `since`."""
        filters = []
        if since:
            moment = f"{since.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"
            filters.append(_above("updated_at", "Datetime", moment))
        for page in self._pages(FIELDS, _FULL_PAGE, filters):
            yield [listed(task, project) for task in page]

    def task(self, project: Project, id: int) -> list[Listed]:
        """Return the task, or nothing if it is gone."""
        return [listed(task, project) for task in self._one(FIELDS, id)]

    def ids(self) -> set[int]:
        return {task.id for page in self._pages("id", _ID_PAGE, []) for task in page}

    def configure(self, project: Project, settings: dict[str, Any]) -> None:
        with self._asking("change the project's settings"):
            self._sdk.projects.update(project.id, **settings)

    def add_scores(self, changes: Sequence[Change]) -> None:
        """Give each task its first score, in one request."""
        predictions: Any = [
            {"task": one.task.id, "result": [], "score": one.score, "model_version": MARK}
            for one in changes
        ]
        with self._asking("add scores"):
            self._sdk.projects.import_predictions(self.address.project, request=predictions)

    def apply(self, change: Change) -> None:
        """Write the change. The score goes first, so that a task comes back in its right place."""
        task, fields = change.task, dict[str, Any]()
        with self._asking(f"change task {task.id}"):
            if change.score is not UNSET:
                self._rescore(task, change.score)
            if change.place is not UNSET:
                fields["overlap"], fields["is_labeled"] = change.place
            if change.verdict is not UNSET:
                fields |= self._meta(task, change.verdict)
            if fields:
                self._sdk.tasks.update(str(task.id), **fields)

    def _rescore(self, task: Task, score: float | None) -> None:
        predictions, scores = self._sdk.predictions, task.scores
        if any(one.id is None for one in scores):
            found = predictions.list(task=task.id)
            scores = [Score(one.id, one.score) for one in found if one.model_version == MARK]
        ids = [one.id for one in scores if one.id]
        if score is not None and ids:
            predictions.update(ids.pop(), score=score)
        for spare in ids:
            predictions.delete(spare)

    def _meta(self, task: Task, verdict: dict[str, Any] | None) -> dict[str, Any]:
        """Return the field to write. It is replaced whole, so the user's own part is read anew."""
        own: Any = {}
        for found in self._one("id,meta", task.id) if task.has_other_meta else []:
            own = found.meta or {}
        if not isinstance(own, dict):
            return {}
        kept = {name: value for name, value in own.items() if name != MARK}
        return {"meta": kept | ({MARK: verdict} if verdict else {})}

    def _one(self, fields: str, id: int) -> list[Any]:
        chosen = {"selectedItems": {"all": False, "included": [id]}}
        return list(self._page(fields, 1, chosen).tasks)

    def _pages(self, fields: str, size: int, filters: list[dict[str, Any]]) -> Iterator[list[Any]]:
        # Numbered pages shift when a task is deleted, and one that slipped by would seem gone.
        after = 0
        while True:
            items = [*filters, _above("id", "Number", after)]
            query = {"filters": {"conjunction": "and", "items": items}, "ordering": ["tasks:id"]}
            page = self._fetch_page_with_retries(fields, size, query)
            if page.tasks:
                yield page.tasks
                after = page.tasks[-1].id
            if not page.tasks or len(page.tasks) >= page.total:
                return

    def _fetch_page_with_retries(self, fields: str, size: int, query: dict[str, Any]) -> Any:
        """Repeat the request after a transient failure, so that the scan keeps its progress."""
        failure_count = 0
        while True:
            start_time = time.monotonic()
            try:
                return self._page(fields, size, query)
            except Unreachable as error:
                if not _is_transient(error) or failure_count + 1 >= self._max_page_attempts:
                    raise
                log.warning(f"{error} Trying again.")
            time.sleep(get_backoff_seconds(failure_count))
            self.outage_seconds += time.monotonic() - start_time
            failure_count += 1

    def _page(self, fields: str, size: int, query: dict[str, Any]) -> Any:
        with self._asking("list the tasks"):
            return self._sdk.tasks.with_raw_response.list(
                project=self.address.project,
                fields="all" if fields == FIELDS else "task_only",
                include=fields,
                page_size=size,
                resolve_uri=False,
                query=json.dumps(query),
            ).response

    @contextmanager
    def _asking(self, purpose: str) -> Iterator[None]:
        """Raise the SDK's errors as ours. Theirs quote the answer, which may hold secrets."""
        failed = f"could not {purpose} at {self.address.url}"
        strange = f"{failed}: the answer is not Label Studio's. Check --url."
        try:
            yield
        except ApiError as error:
            if error.status_code in (401, 403):
                raise BadInput(
                    f"{failed}: it refuses the token in {TOKEN_VARIABLE} (status"
                    f" {error.status_code}). Make a personal access token under Account & Settings."
                ) from None
            if error.status_code == 200:
                raise Unreachable(strange) from None
            raise Refused(f"{failed}: status {error.status_code}.", error.status_code) from None
        except httpx.HTTPError as error:
            raise Unreachable(
                f"{failed}: {str(error) or type(error).__name__}. Check --url, and that Label"
                " Studio is running."
            ) from None
        except (ParsingError, msgspec.ValidationError, json.JSONDecodeError):
            raise Unreachable(strange) from None


def _is_transient(error: Unreachable) -> bool:
    status = error.status if isinstance(error, Refused) else None
    return status is None or status == 408 or status >= 500


def _above(field: str, kind: str, value: object) -> dict[str, Any]:
    return {"filter": f"filter:tasks:{field}", "operator": "greater", "type": kind, "value": value}
