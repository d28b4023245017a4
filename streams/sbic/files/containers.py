"""Any file as a table. The kind of file is told from its bytes, never from its name."""

from pathlib import Path

import polars as pl

from sbic.files.delimited import read_delimited
from sbic.files.limits import check_cells
from sbic.files.options import ReadOptions
from sbic.files.origin import Origin
from sbic.files.records import STARTS_AS_JSON, read_records
from sbic.files.source import decode, read_bytes
from sbic.files.table import Table
from sbic.files.vote_export import parse_exported_text

BACKUP_MAGIC = b'{"sbic":"backup"'
_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_table(path: Path, options: ReadOptions, origin: Origin) -> Table:
    """Return the table that the file holds."""
    data = read_bytes(path, origin)
    if data.startswith(b"PAR1") or options.format == "parquet":
        return _read_parquet(data, origin)
    if data.startswith(_WORKBOOK) or options.format == "excel":
        from sbic.files.excel import read_workbook

        return read_workbook(data, options.sheet, origin)
    if data.startswith(BACKUP_MAGIC):
        raise origin.error(
            "it is a backup, not a table. Restore it with `sbic send --backup FILE`."
        )
    if (exported := parse_exported_text(data, options)) is not None:
        origin.unit = "row"
        return Table.numbered(exported, origin)
    text = decode(data, options.encoding, origin)
    del data
    if not text or text.isspace():
        raise origin.error("it is empty. Export it again.")
    if options.format in ("csv", "tsv"):
        return read_delimited(text, origin, tabs=options.format == "tsv")
    if options.format in ("json", "jsonl") or STARTS_AS_JSON.match(text):
        return read_records(text, origin)
    return read_delimited(text, origin)


def _read_parquet(data: bytes, origin: Origin) -> Table:
    origin.unit = "row"
    try:
        scan = pl.scan_parquet(data)
        check_cells(scan.select(pl.len()).collect().item(), len(scan.collect_schema()), origin)
        return Table.numbered(scan.collect(), origin)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise origin.error(
            f"it cannot be read as Parquet ({str(error).splitlines()[0]}). Export it again."
        ) from error
