"""Reads an embedded service's data directory, whether or not the service is running."""

from collections.abc import Iterator
from pathlib import Path

from sbic.errors import BadInput
from sbic.service.details import details
from sbic.service.flow.partition import Partition
from sbic.service.messages import Event
from sbic.service.state import dump, keys
from sbic.service.state.declare import fold
from sbic.service.state.offline_catalog import OfflineCatalog
from sbic.service.state.pages import Group, read_page
from sbic.service.state.store import Store
from sbic.service.views import Metadata, TaskDetail


class StoreReader:
    """A `StateReader` of the store as it stood when this was constructed."""

    def __init__(self, directory: Path) -> None:
        missing = f"{directory} holds no embedded service's data. Check --data and --name."
        if not (directory / keys.EMBEDDED).is_dir():
            raise BadInput(missing)
        self._store = store = Store.durable(directory / keys.EMBEDDED, writing=False)
        self._catalog = OfflineCatalog()
        fold(self._catalog, store.scan(keys.DECLARATIONS))
        if not self._catalog.questions:
            raise BadInput(missing)
        Partition(0, 1, self._catalog, store, store, keys.EMBEDDED)  # It reads the workers' names.

    def tasks(self) -> Iterator[TaskDetail]:
        return (task for group in self._read_groups() for task in details(group))

    def dump_tasks(self) -> Iterator[Event]:
        return (event for group in self._read_groups() for event in dump.dump_tasks(group))

    def get_metadata(self) -> Metadata:
        return dump.dump_metadata(self._catalog)

    def _read_groups(self) -> Iterator[Group]:
        cursor = b""
        while True:
            groups, cursor = read_page(self._store, self._catalog, cursor)
            yield from groups
            if not cursor:
                return
