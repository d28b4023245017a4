"""`sbic export`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from sbic.cli.address import AddressOptions
from sbic.cli.options import Name, option
from sbic.cli.reading import say
from sbic.cli.review import Out
from sbic.errors import BadInput
from sbic.service.settings import Cluster

if TYPE_CHECKING:
    from sbic.service.clients.access import StateReader


def export(
    address: AddressOptions,
    votes: Annotated[
        bool, option("Write the votes and gold, as `sbic send` loads them, not the results.")
    ] = False,
    backup: Annotated[
        Path | None,
        option("Write everything, for `sbic send --backup`. A .gz is compressed.", None, "FILE"),
    ] = None,
    out: Out = None,
    data: Annotated[
        Path | None, option("Read an embedded service's folder, running or not.", "Service", "DIR")
    ] = None,
    name: Name = Cluster.name,
) -> None:
    """Write a service's current results, its votes and gold, or a backup."""
    from sbic.files.write import check_output, write_table
    from sbic.service.clients.tables import results_table, votes_table

    if backup and (votes or out):
        raise BadInput(
            "--backup names its own file and holds the votes. Leave out --votes and --out."
        )
    check_output(out)
    source: StateReader
    if data and not (address.cluster or address.api_url):
        from sbic.service.embedded.stored import StoreReader

        source = StoreReader(data / name)
    else:
        source = address.access()
    if backup:
        _export_backup(source, backup)
        return
    table = votes_table(source) if votes else results_table(source.tasks())
    write_table(table, out)
    say(f"Wrote {len(table):,} rows.")


def _export_backup(source: "StateReader", path: Path) -> None:
    from sbic.files.write import write_whole
    from sbic.service.clients.backup import write_backup

    if str(path) == "-":
        raise BadInput("--backup - is standard output, and a backup is a file. Name one.")
    counts = write_whole(path, partial(write_backup, source))
    by_type = ", ".join(f"{count:,} {kind}" for kind, count in counts.most_common())
    say(f"Wrote {counts.total():,} events to {path}{by_type and ': '}{by_type}.")
