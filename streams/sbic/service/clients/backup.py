"""The backup file: JSON Lines with a header, then events, then a checksum of all earlier lines."""

import gzip
import hashlib
import logging
import os
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from sbic.engine.rows import FORMAT, check_format
from sbic.errors import BadInput
from sbic.files.containers import BACKUP_MAGIC
from sbic.files.origin import listed
from sbic.service.clients.access import StateReader
from sbic.service.messages import Event
from sbic.service.settings import MAX_RECORD_BYTES
from sbic.service.views import Metadata

log = logging.getLogger(__name__)

_TRAILER_PREFIX = b'{"sha256":'
_LINES_AT_ONCE = 10_000
_encode_lines = msgspec.json.Encoder().encode_lines
_decode_event = msgspec.json.Decoder(Event).decode


class _Header(msgspec.Struct):
    sbic: Literal["backup"]
    format: int
    metadata: Metadata


class _Trailer(msgspec.Struct):
    sha256: str


class Backup(NamedTuple):
    """A verified file. Its events are read on demand, so memory does not grow with the votes."""

    path: Path
    metadata: Metadata
    event_types: set[str]
    # The labels that the unnamed question's votes and gold use.
    labels: set[str]
    # The classes of each named question.
    questions: dict[str, list[str]]

    def read_events(self) -> Iterator[Event]:
        lines = islice(_read_lines(self.path), 1, None)
        return (_decode_event(line) for line in lines if not line.startswith(_TRAILER_PREFIX))


def write_backup(source: StateReader, path: Path) -> Counter[str]:
    """Write all of `source` to `path`, with gzip if it ends in .gz. Return the events by type.

    The metadata is read last, so that it has every class that a vote uses, and is written first.
    """
    counts, questions = Counter[str](), set[str | None]()
    with tempfile.TemporaryFile(dir=path.parent) as body, _open(path, path.suffix == ".gz") as file:
        events = source.dump_tasks()
        while chunk := list(islice(events, _LINES_AT_ONCE)):
            body.write(_encode_lines(chunk))
            counts.update(event.type for event in chunk)
            questions.update(event.question for event in chunk)
        metadata = source.get_metadata()
        deleted = set(metadata.retired) - questions
        if kept := sorted(set(metadata.retired) - deleted):
            log.warning(
                "%s: retired, but with tasks, so a restore needs a slot for each.", listed(kept)
            )
        declarations = [
            one for one in metadata.events if one.type != "question" or one.question not in deleted
        ]
        counts.update(event.type for event in declarations)
        inherited = [name for name in metadata.inherited if name not in deleted]
        header = _Header(
            "backup", FORMAT, replace(metadata, inherited=inherited, retired=[], events=[])
        )
        head, digest = _encode_lines([header, *declarations]), hashlib.sha256()
        body.seek(0)
        for block in chain([head], iter(lambda: body.read(2**20), b"")):
            digest.update(block)
            file.write(block)
        file.write(_encode_lines([_Trailer(digest.hexdigest())]))
    with path.open("rb") as written:  # It may replace the only other backup.
        os.fsync(written.fileno())
    return counts


def read_backup(path: Path) -> Backup:
    """Check the whole file, or raise `BadInput`, so that no part of a damaged one is sent."""
    lines = _read_lines(path)
    if not (first_line := next(lines, b"")).startswith(BACKUP_MAGIC):
        raise BadInput(
            f"{path} is not a backup, which `sbic export --backup FILE` writes. To send a table of"
            " labels, leave out --backup."
        )
    digest, event_types, labels = hashlib.sha256(first_line), set[str](), set[str]()
    questions: dict[str, list[str]] = {}
    try:
        check_format(msgspec.json.decode(first_line)["format"])
        header = msgspec.json.decode(first_line, type=_Header)
        for line in lines:
            if line.startswith(_TRAILER_PREFIX):
                trailer = msgspec.json.decode(line, type=_Trailer)
                if trailer.sha256 == digest.hexdigest() and next(lines, None) is None:
                    return Backup(path, header.metadata, event_types, labels, questions)
                break
            digest.update(line)
            event_types.add((event := _decode_event(line)).type)
            if not event.question and isinstance(event.label, str):
                labels.add(event.label)
            elif event.type == "question":
                questions[str(event.question)] = list(map(str, event.classes or ()))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, KeyError, TypeError):
        pass
    raise BadInput(
        f"{path} is truncated or was changed: its lines do not match the checksum that ends a"
        " backup. Nothing was sent. Copy or export it again."
    )


def _open(path: Path, is_compressed: bool) -> IO[bytes] | gzip.GzipFile:
    return gzip.GzipFile(path, "wb", compresslevel=3) if is_compressed else path.open("wb")


def _read_lines(path: Path) -> Iterator[bytes]:
    """Yield the lines that are not blank, with the line ends that they were written with."""
    try:
        with path.open("rb") as raw:
            file = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
            while line := file.readline(2 * MAX_RECORD_BYTES):
                if line := line.removeprefix(b"\xef\xbb\xbf").strip():
                    yield line + b"\n"
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise BadInput(
            f"{path} cannot be read ({cause}). Check the path, or copy it again."
        ) from error
