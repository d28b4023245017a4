"""Starts the service, and stops it on a signal."""

import asyncio
import fcntl
import gc
import logging
import os
import signal
from contextlib import closing
from pathlib import Path
from typing import IO, NoReturn

from sbic.engine.blobs import Blobs, joined
from sbic.engine.options import ModelName
from sbic.engine.warm import warm
from sbic.errors import BadInput
from sbic.service.api.web import listen
from sbic.service.fatal import spawn
from sbic.service.flow.decode import decode
from sbic.service.flow.jsontext import numbers
from sbic.service.hashing import distinct
from sbic.service.kafka.wire import unpacked
from sbic.service.memory import release_compiler, tune_allocator
from sbic.service.routing import partitions_of
from sbic.service.runtime import Runtime
from sbic.service.settings import Settings
from sbic.service.state.recent import Recent

log = logging.getLogger(__name__)

_DRAIN_SECONDS = 20


def serve(settings: Settings) -> NoReturn:
    """Run until SIGTERM or SIGINT, or until a failure, and then end the process."""
    tune_allocator()
    runtime = _runtime(settings)
    with lock(settings.folder):
        asyncio.run(_run(runtime))


def _runtime(settings: Settings) -> Runtime:
    if settings.cluster:
        from sbic.service.kafka.instance import Instance

        return Instance(settings, settings.cluster)
    from sbic.service.embedded.runtime import Embedded

    return Embedded(settings)


async def _run(runtime: Runtime) -> NoReturn:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    site = await listen(runtime)

    async def start() -> None:
        settings = runtime.settings
        await asyncio.to_thread(warm_service, settings.method.model, settings.folder)
        release_compiler()
        # A batch makes many short-lived objects and no cycles; tracing them would cost a third.
        gc.freeze()
        gc.set_threshold(500_000)
        await runtime.start()

    async def drain() -> None:
        if not runtime.is_open:
            starting.cancel()
        await runtime.stop()
        await site.cleanup()

    starting = spawn(start())
    await stop.wait()
    log.info("Stopping")
    await asyncio.wait([spawn(drain())], timeout=_DRAIN_SECONDS)
    logging.shutdown()
    os._exit(0)  # Threads may be waiting for a broker, and hold nothing that is not durable.


def warm_service(model: ModelName, folder: Path | None = None) -> None:
    """Load all that the first batch would otherwise wait for."""
    import scipy.special  # noqa: F401

    warm(model)
    names, places = distinct(Blobs.of_texts(["t"]))
    partitions_of(joined(names, numbers(places)), 1)
    decode(unpacked([], 0), 0)
    with closing(Recent(folder)) as recent:
        recent.put(Blobs.of([b"t"] * 64), Blobs.of([b""] * 64))
        recent.get(next(recent.save(2**20))[0])


def lock(folder: Path) -> IO[str]:
    """Claim the folder until the file that is returned is closed."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        file = (folder / "lock").open("w")
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError as error:
        raise BadInput(
            f"another instance is using {folder}, and each needs its own. Choose another --data."
        ) from error
    except OSError as error:
        raise BadInput(
            f"cannot write to {folder} ({error.strerror}). Choose another --data."
        ) from error
    return file
