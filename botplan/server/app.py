"""The routes: /v1/chat/completions and /v1/models."""

import asyncio
import time
from collections.abc import Mapping
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from botplan.core.text import shorten, to_json
from botplan.server.completing import Completer, Done, Update
from botplan.server.errors import ApiError
from botplan.server.guard import check_caller, check_content_type
from botplan.server.jobs import Job, Jobs
from botplan.server.request import MAX_BODY_BYTES, read_request
from botplan.server.wire import Wire, event

_BODY_SECONDS = 60
_STREAM_HEADERS = [(b"content-type", b"text/event-stream; charset=utf-8"), (b"cache-control", b"no-cache")]
_LEFT = 499  # the status of a reply that nobody will read


def make_app(completer: Completer, name: str, jobs: Jobs, key: str | None) -> Starlette:
    card = {"id": name, "object": "model", "created": int(time.time()), "owned_by": "botplan"}

    async def models(request: Request) -> Response:
        return _json({"object": "list", "data": [card]})

    async def model(request: Request) -> Response:
        if request.path_params["name"] != name:
            raise ApiError(f"This server has only the model {name!r}.", "model", "model_not_found", 404)
        return _json(card)

    return Starlette(
        routes=[
            Route("/v1/chat/completions", _Completions(completer, name, jobs), methods=["POST"]),
            Route("/v1/models", models),
            Route("/v1/models/{name:path}", model),
        ],
        middleware=[Middleware(_Guarded, key=key)],
        exception_handlers={ApiError: _refuse, HTTPException: _refuse},
    )


class _Guarded:
    def __init__(self, app: ASGIApp, key: str | None) -> None:
        self._app = app
        self._key = key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            check_caller(Headers(scope=scope), self._key)
        except ApiError as error:
            await _json(error.body, error.status, error.headers)(scope, receive, send)
        else:
            await self._app(scope, receive, send)


class _Completions:
    def __init__(self, completer: Completer, name: str, jobs: Jobs) -> None:
        self._completer = completer
        self._name = name
        self._jobs = jobs

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        check_content_type(Headers(scope=scope))
        with self._jobs.place() as job:  # before the body is read, so that the bodies held are bounded too
            body = await _read_body(Request(scope, receive))
            try:
                request = await run_in_threadpool(read_request, body)
                work = await run_in_threadpool(self._completer.prepare, request)
            except Exception as error:
                raise ApiError.of(error) from error
            watcher = asyncio.create_task(_stop_on_leaving(job, receive))
            try:
                self._jobs.submit(job, work)
                wire = Wire(request, self._name)
                update = await _next(job)  # until now, a failure still gets its own status
                if request.stream:
                    await _stream(job, update, wire, send)
                    return
                while not isinstance(update, Done):
                    update = await _next(job)
                await _json(wire.completion(update))(scope, receive, send)
            finally:
                watcher.cancel()


async def _read_body(request: Request) -> bytes:
    too_large = ApiError(f"The body is over {MAX_BODY_BYTES:,} bytes.", code="request_too_large", status=413)
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    raise too_large
    except TimeoutError:
        raise ApiError(f"The body did not arrive within {_BODY_SECONDS} seconds.", status=408) from None
    except ClientDisconnect:
        raise ApiError("The client left.", status=_LEFT) from None
    return bytes(body)


async def _stop_on_leaving(job: Job, receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
    job.stop(ApiError("The client left.", status=_LEFT))


async def _next(job: Job) -> Update:
    update = await job.updates.get()
    if isinstance(update, ApiError):
        raise update
    return update


async def _stream(job: Job, update: Update, wire: Wire, send: Send) -> None:
    async def write(text: str, more: bool = True) -> None:
        await send({"type": "http.response.body", "body": text.encode(), "more_body": more})

    try:
        await send({"type": "http.response.start", "status": 200, "headers": _STREAM_HEADERS})
        await write(wire.opening())
        try:
            while not isinstance(update, Done):
                await write(wire.events(update))
                update = await _next(job)
            ending = wire.events(update)
        except ApiError as error:
            ending = event(error.body)
        await write(ending, more=False)
    except OSError:  # the client left
        return


def _json(data: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(to_json(data), status, headers, media_type="application/json")


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        asked = f"{request.method} {shorten(request.scope['path'], 100)}"
        served = "POST /v1/chat/completions and GET /v1/models"
        why = f"There is no {asked}. This server has {served}."
        error = ApiError(why, code="unknown_url", status=error.status_code, headers=error.headers)
    refusal = ApiError.of(error)
    return _json(refusal.body, refusal.status, refusal.headers)
