"""The instance's HTTP server: the API, the live page, metrics and probes."""

import asyncio
import logging
from functools import partial
from typing import Any

import msgspec
from aiohttp import ClientConnectionResetError, web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler
from prometheus_client.aiohttp import make_aiohttp_handler

from sbic.errors import BadInput, DamagedStore, Unavailable
from sbic.service.api import openapi
from sbic.service.api.guard import Guard
from sbic.service.api.live import live_page
from sbic.service.api.refused import Refused
from sbic.service.api.routes import MAX_WAIT, ROUTES, Route
from sbic.service.fatal import die
from sbic.service.runtime import Runtime
from sbic.service.settings import MAX_RECORD_BYTES, TOKEN_VARIABLE
from sbic.service.stalls import stalled
from sbic.service.views import Problem

log = logging.getLogger(__name__)

_UNPARSED = HttpProcessingError, web.RequestPayloadError
# A request that cannot be parsed is answered, but not logged: its text may hold the token. Nor is
# a failed write to a disconnected client, such as the `100 Continue` that precedes the middleware.
_UNLOGGED = *_UNPARSED, ClientConnectionResetError
_protocol_log = logging.getLogger(f"{__name__}.protocol")
_protocol_log.addFilter(lambda record: not isinstance((record.exc_info or [0, 0])[1], _UNLOGGED))
_PATIENCE_SECONDS = MAX_WAIT + 5
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


async def listen(runtime: Runtime) -> web.AppRunner:
    """Serve on the loop that scores labels, so that a hung loop fails liveness."""
    settings = runtime.settings

    async def live(_: web.Request) -> web.Response:
        if stuck := stalled():
            return web.Response(status=503, text=f"{stuck[0]} does not answer\n")
        return web.Response(text="ok\n")

    async def ready(_: web.Request) -> web.Response:
        if runtime.is_ready:
            return web.Response(text="ok\n")
        return web.Response(status=503, text="joining the group, or restoring state\n")

    async def page(_: web.Request) -> web.Response:
        runtime.check_open()
        return web.Response(text=await live_page(runtime), content_type="text/html")

    async def description(_: web.Request) -> web.Response:
        return _json(openapi.document())

    public = {
        "/metrics": make_aiohttp_handler(runtime.metrics.registry),
        "/healthz": live,
        "/readyz": ready,
    }
    guard = Guard(settings, set(public))
    app = web.Application(middlewares=[_answered, guard.check], client_max_size=MAX_RECORD_BYTES)
    for path, handler in (public | {"/": page, "/openapi.json": description}).items():
        app.router.add_get(path, handler)
    for route in ROUTES:  # An id may hold any character, a slash too.
        path = route.path.replace("{id}", r"{id:[\s\S]+}")
        app.router.add_route(route.method, path, partial(_call, route, runtime))
    runner = web.AppRunner(app, access_log=None, logger=_protocol_log, shutdown_timeout=0.2)
    await runner.setup()
    try:
        await web.TCPSite(runner, settings.host, settings.port, backlog=1_024).start()
    except OSError as error:
        raise Unavailable(
            f"cannot listen on {settings.host}:{settings.port} ({error.strerror}). Choose another"
            " --port or --host."
        ) from error
    if settings.has_api:
        log.info("The API, live page and metrics are on %s", settings.url)
    else:
        log.info("Metrics are on %s. The API is off: set %s", settings.url, TOKEN_VARIABLE)
    return runner


async def _call(route: Route, runtime: Runtime, request: web.Request) -> web.Response:
    runtime.check_open()
    route.check_query(request)
    return _json(await route.handle(runtime, request))


@web.middleware
async def _answered(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Give every failure as JSON that says what to do."""
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            response = await handler(request)
    except Refused as refused:
        response = _json(refused.problem, refused.status, refused.headers)
    except DamagedStore as error:
        die(error)
    except BadInput as error:
        response = _json(Problem(str(error)), 400)
    except (Unavailable, TimeoutError) as error:
        slow = "the brokers, or the instance that has the task, did not answer. Try again shortly."
        response = _json(Problem(str(error) or slow), 503, {"Retry-After": "1"})
    except web.HTTPRequestEntityTooLarge:
        limit = f"a body holds at most {MAX_RECORD_BYTES // 2**20} MiB. Send it in parts."
        response = _json(Problem(limit), 413)
    except _UNPARSED:
        broken = "the body is cut short, or not as its Content-Encoding says. Send it again."
        response = _json(Problem(broken), 400)
    except web.HTTPClientError as error:
        unknown = f"{request.method} {request.path[:200]}: {error.reason}. See /openapi.json."
        allowed = {name: error.headers[name] for name in ["Allow"] if name in error.headers}
        response = _json(Problem(unknown), error.status, allowed)
    except OSError as error:
        if error is not request.content.exception():
            raise
        # The client disconnected while its body was read. aiohttp discards this response.
        response = web.Response(status=400)
    response.headers.update(_HEADERS)
    return response


def _json(value: Any, status: int = 200, headers: dict[str, str] | None = None) -> web.Response:
    body = msgspec.json.encode(value) + b"\n"
    return web.Response(body=body, status=status, headers=headers, content_type="application/json")
