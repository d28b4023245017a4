"""Results as CSV, TSV, JSON, JSON Lines, Parquet or Excel."""

import io
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import TypeVar

import polars as pl

from sbic.errors import BadInput
from sbic.files.formulas import escaped
from sbic.files.text import nested_as_json

_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_575, 16_384, 32_767
_PRINTED_ROWS = 100_000
_Result = TypeVar("_Result")


def check_output(path: Path | None) -> None:
    """Refuse a path that `write_table` could not write, before long work is spent."""
    if path is not None and str(path) != "-":
        check_writable(path, _WRITERS)


def check_writable(path: Path, extensions: Collection[str]) -> None:
    """Refuse a path that has none of these extensions, or where no file can be put."""
    if path.suffix.lower() not in extensions:
        raise BadInput(f"{path}: the name must end in one of {', '.join(extensions)}. Rename it.")
    folder = Path(os.path.realpath(path)).parent
    if not os.access(f"{folder}/.", os.W_OK):
        raise BadInput(
            f"{path}: the folder {folder} is missing or cannot be written to."
            " Create it, or choose another."
        )
    if os.path.isdir(path):  # noqa: PTH112
        raise BadInput(f"{path} is a folder. Name a file.")


def write_table(frame: pl.DataFrame, path: Path | None) -> None:
    """Write `frame` in the format that the extension names, wholly or not at all.

    None or "-" prints CSV. A spreadsheet will show text as text, and never run it.
    """
    if path is None or str(path) == "-":
        _print(frame)
        return
    check_output(path)
    write_whole(path, partial(_WRITERS[path.suffix.lower()], frame))


def write_whole(path: Path, write: Callable[[Path], _Result]) -> _Result:
    """Have `write` fill a draft, and put that in the place of `path` only if it succeeds."""
    try:
        target = path.resolve()
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".sbic-") as folder:
            draft = Path(folder, target.name)
            result = write(draft)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
            return result
    except OSError as error:
        raise BadInput(
            f"{path}: cannot be written ({error.strerror or error}). Close any program that has"
            " it open, check the free space, or choose another path."
        ) from error


def _print(frame: pl.DataFrame) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # As in a file, whatever the locale.
    safe = _inert(frame)
    try:
        for start in range(0, max(safe.height, 1), _PRINTED_ROWS):
            sys.stdout.write(safe.slice(start, _PRINTED_ROWS).write_csv(include_header=not start))
        sys.stdout.flush()
    except BrokenPipeError:
        raise  # The reader has all it wants, and the command ends quietly.
    except OSError as error:
        sys.stdout = io.StringIO()  # Or Python would try again as it exits.
        raise BadInput(
            f"standard output cannot be written ({error.strerror}). Check the free space."
        ) from error


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    nested = [nested_as_json(column) for column in frame if column.dtype.is_nested()]
    return frame.with_columns(*nested, pl.col(pl.Categorical, pl.Enum).cast(pl.String))


def _inert(frame: pl.DataFrame) -> pl.DataFrame:
    names = pl.DataFrame({"name": frame.columns}, {"name": pl.String}).select(escaped(pl.all()))
    safe = _flat(frame).with_columns(escaped(pl.col(pl.String)))
    return safe.rename(dict(zip(frame.columns, names["name"], strict=True)))


def _write_delimited(separator: str, frame: pl.DataFrame, path: Path) -> None:
    _inert(frame).write_csv(path, separator=separator)


def _write_excel(frame: pl.DataFrame, path: Path) -> None:
    import xlsxwriter  # type: ignore[import-untyped]

    flat = _flat(frame).fill_nan(None).with_columns(pl.selectors.temporal().cast(pl.String))
    texts = (column.str.len_chars() for column in flat.select(pl.col(pl.String)))
    too_long = any((lengths > _EXCEL_CHARACTERS).any() for lengths in texts)
    if flat.height > _EXCEL_ROWS or flat.width > _EXCEL_COLUMNS or too_long:
        raise BadInput(
            f"{path.name}: {flat.height:,} rows of {flat.width:,} columns do not fit a sheet, which"
            f" holds {_EXCEL_ROWS:,} rows, {_EXCEL_COLUMNS:,} columns and {_EXCEL_CHARACTERS:,}"
            " characters a cell. Write .csv or .parquet."
        )
    settings = {"constant_memory": True, "nan_inf_to_errors": True, "tmpdir": path.parent}
    with path.open("wb") as stream, xlsxwriter.Workbook(stream, settings) as book:
        sheet = book.add_worksheet()
        # Left to itself, the library makes formulas and links of text that looks like them.
        sheet.add_write_handler(str, type(sheet).write_string)
        sheet.freeze_panes(1, 0)
        sheet.write_row(0, 0, flat.columns)
        for number, row in enumerate(flat.iter_rows(), 1):
            sheet.write_row(number, 0, row)


_WRITERS: dict[str, Callable[[pl.DataFrame, Path], object]] = {
    ".csv": partial(_write_delimited, ","),
    ".tsv": partial(_write_delimited, "\t"),
    ".json": pl.DataFrame.write_json,
    ".jsonl": pl.DataFrame.write_ndjson,
    ".ndjson": pl.DataFrame.write_ndjson,
    ".parquet": pl.DataFrame.write_parquet,
    ".xlsx": _write_excel,
}
