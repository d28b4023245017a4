"""What is kept of Label Studio's objects. It leaves out task content and the project's secrets."""

from datetime import datetime
from typing import Any, NamedTuple

from msgspec import UNSET, Struct, UnsetType

# The model version of the connector's predictions, and its key in a task's `meta`.
MARK = "sbic"


class Project(Struct, frozen=True):
    """A project's identity, and the settings that shape its queue."""

    id: int
    created_at: datetime
    label_config: str | None = None
    maximum_annotations: int = 1
    sampling: str | None = None
    skip_queue: str | None = None
    show_collab_predictions: bool = True
    model_version: str | None = None
    organization: int | None = None


class Score(NamedTuple):
    """A prediction of the connector's. One made in bulk has no id until it is read back."""

    id: int | None
    value: float | None


class Task(Struct):
    """A task's place in the queue.

    `taken` is how much of `overlap` its annotations use up, and `finished` how many annotators
    count toward `is_labeled`. `verdict` is what its `meta` holds under the connector's key.
    """

    id: int
    overlap: int = 1
    is_labeled: bool = False
    taken: int = 0
    finished: int = 0
    scores: list[Score] = []
    verdict: Any = None
    has_other_meta: bool = False


class Listed(NamedTuple):
    """A task just read, with its annotations as JSON, in the shape of an export."""

    task: Task
    annotations: str


class Change(Struct):
    """What to write to a task. `place` is its overlap and `is_labeled`; None removes a thing."""

    task: Task
    place: tuple[int, bool] | UnsetType = UNSET
    verdict: dict[str, Any] | UnsetType | None = UNSET
    score: float | UnsetType | None = UNSET

    def __bool__(self) -> bool:
        return not (self.place is self.verdict is self.score is UNSET)
