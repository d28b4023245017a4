"""What `sbic label-studio` does: drive a project, rehearse that, or hand the project back."""

import logging
import socket
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic, sleep
from typing import NoReturn

from sbic.engine.options import Policy
from sbic.errors import Unavailable
from sbic.labelstudio import custody
from sbic.labelstudio.connector import Connector
from sbic.labelstudio.form import Form
from sbic.labelstudio.mirror import declarations
from sbic.labelstudio.options import Address, Pace
from sbic.labelstudio.record import Record, opened
from sbic.labelstudio.rehearsal import Rehearsal
from sbic.labelstudio.studio import Studio, Unreachable
from sbic.service.clients.access import Access
from sbic.service.settings import Settings

log = logging.getLogger(__name__)

_MOST_PAUSE_SECONDS, _REPORT_SECONDS, _QUIET_SECONDS, _SILENCE_SECONDS = 30.0, 10.0, 2.0, 120.0


def drive(address: Address, settings: Settings, pace: Pace, same_server: bool) -> NoReturn:
    """Run until interrupted. Once under way, it waits out a Label Studio that is down."""
    studio = Studio(address, max_page_attempts=inf)
    project = studio.project()
    declarations(Form(project.label_config), settings.policy)  # Refuses before anything is made.
    with opened(settings.data, project) as record, _service(settings) as access:
        if settings.cluster:
            from sbic.labelstudio.registration import register_server

            server = studio.identify_server(project)
            register_server(settings.cluster, server, record.claimed(), same_server)
        connector = Connector(studio, access, record, _policy(settings, record), pace)
        failures, reported, report_at = 0, "", -inf
        while True:
            try:
                busy, failures = connector.step(), 0
            except Unreachable as error:
                log.warning(f"{error} Trying again.")
                busy, failures = False, min(failures + 1, 10)
            if monotonic() >= report_at and not failures:
                report_at = monotonic() + _REPORT_SECONDS
                if (summary := connector.summary()) != reported:
                    log.info(reported := summary)
            if not busy:
                backed_off = min(pace.poll_seconds * 2**failures, _MOST_PAUSE_SECONDS)
                sleep(max(pace.poll_seconds, backed_off))


def rehearse(address: Address, settings: Settings, pace: Pace) -> str:
    """Print what `drive` would write now, and return a summary. The service is a throwaway one."""
    studio = Rehearsal(address)
    with (
        opened(settings.data, studio.project(), rehearsal=True) as record,
        TemporaryDirectory(prefix="sbic-") as folder,
        _service(_throwaway(settings, Path(folder))) as access,
    ):
        connector = Connector(studio, access, record, settings.policy, pace)
        connector.survey()
        _wait_until_quiet(connector)
        connector.take_over()
        connector.write(inf)
        return connector.summary()


def hand_back(address: Address, data: Path, dry_run: bool) -> int:
    """Undo the connector's changes, or print how, and return the number of tasks concerned."""
    studio = Rehearsal(address) if dry_run else Studio(address)
    project = studio.project()
    with opened(data, project, rehearsal=dry_run) as record:
        return custody.hand_back(studio, record, project)


def _service(settings: Settings) -> AbstractContextManager[Access]:
    if settings.cluster:
        from sbic.service.clients.kafka import KafkaAccess

        return nullcontext(KafkaAccess(settings.cluster))
    from sbic.service.embedded.hosted import hosted

    # Targets per class go with the questions: the service's own classes are not the project's.
    return hosted(replace(settings, policy=replace(settings.policy, class_targets=())))


def _throwaway(settings: Settings, folder: Path) -> Settings:
    with socket.create_server((Settings.host, 0)) as probe:
        port = probe.getsockname()[1]
    return replace(settings, cluster=None, data=folder, host=Settings.host, port=port)


def _policy(settings: Settings, record: Record) -> Policy | None:
    """Return the policy to declare. A deployment's own holds until an option departs from ours."""
    if settings.cluster and settings.policy == Policy() and not record.get("has policy"):
        return None
    record.put("has policy", True)
    return settings.policy


def _wait_until_quiet(connector: Connector) -> None:
    heard_at = monotonic()
    while True:
        if connector.listen():
            heard_at = monotonic()
        elif monotonic() > heard_at + _QUIET_SECONDS:
            connector.changes()
            if not connector.waiting:
                return
            if monotonic() > heard_at + _SILENCE_SECONDS:
                raise Unavailable(f"sbic gave no answer for {len(connector.waiting):,} tasks.")
