"""The routes: completions, responses, embeddings and models."""

import asyncio
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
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

from botplan.core.errors import CancelledError
from botplan.core.text import shorten, to_json
from botplan.search.embedding import Embedder
from botplan.server.completing import Completer, Done, Update
from botplan.server.embeddings import embeddings
from botplan.server.errors import ApiError
from botplan.server.guard import check_caller, check_content_type
from botplan.server.jobs import Job, Jobs
from botplan.server.request import MAX_BODY_BYTES
from botplan.server.responses import Kept, in_own_terms
from botplan.server.responses_wire import ResponsesWire
from botplan.server.wire import Wire

_BODY_SECONDS = 60
_EMBEDDING_PLACES = 4
_STREAM_HEADERS = [(b"content-type", b"text/event-stream; charset=utf-8"), (b"cache-control", b"no-cache")]
_LEFT = 499  # the status of a reply that nobody will read
_Wire = Wire | ResponsesWire


def make_app(
    completer: Completer, name: str, jobs: Jobs, key: str | None, embedder: Embedder | None
) -> Starlette:
    card = {"id": name, "object": "model", "created": int(time.time()), "owned_by": "botplan"}

    async def models(request: Request) -> Response:
        return _json({"object": "list", "data": [card]})

    async def model(request: Request) -> Response:
        if request.path_params["name"] != name:
            raise ApiError(f"This server has only the model {name!r}.", "model", "model_not_found", 404)
        return _json(card)

    async def embed(request: Request) -> Response:
        check_content_type(request.headers)
        async with turns_to_embed:
            with jobs.place() as job:
                return await _embedded(embedder, await _read_body(request), job, request.receive)

    # Open WebUI sends all chunks of a document at once, and gives up at a 429. So they wait, still unread.
    turns_to_embed = asyncio.Semaphore(_EMBEDDING_PLACES)
    chat = _Completions(completer, jobs, partial(Wire, model=name))
    responses = _Completions(completer, jobs, partial(ResponsesWire, model=name, kept=Kept()))
    return Starlette(
        routes=[
            Route("/v1/chat/completions", chat, methods=["POST"]),
            Route("/v1/responses", responses, methods=["POST"]),
            Route("/v1/embeddings", embed, methods=["POST"]),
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
    def __init__(self, completer: Completer, jobs: Jobs, wire_for: Callable[[bytes], _Wire]) -> None:
        self._completer = completer
        self._wire_for = wire_for
        self._jobs = jobs

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        check_content_type(Headers(scope=scope))
        with self._jobs.place() as job:  # before the body is read, so that the bodies held are bounded too
            body = await _read_body(Request(scope, receive))
            try:
                wire = await run_in_threadpool(self._wire_for, body)
                work = await run_in_threadpool(self._completer.prepare, wire.request)
            except Exception as error:
                raise ApiError.of(error) from error
            with _watched(job, receive):
                self._jobs.submit(job, work)
                update = await _next(job)  # until now, a failure still gets its own status
                if wire.request.stream:
                    await _stream(job, update, wire, send)
                    return
                while not isinstance(update, Done):
                    update = await _next(job)
                await _json(wire.completion(update))(scope, receive, send)


async def _embedded(embedder: Embedder | None, body: bytes, job: Job, receive: Receive) -> Response:
    with _watched(job, receive):
        try:
            return await run_in_threadpool(lambda: _json(embeddings(embedder, body, job.cancel)))
        except CancelledError:
            await _next(job)  # raises the reason
            raise
        except Exception as error:
            raise ApiError.of(error) from error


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


@contextmanager
def _watched(job: Job, receive: Receive) -> Iterator[None]:
    watcher = asyncio.create_task(_stop_on_leaving(job, receive))
    try:
        yield
    finally:
        watcher.cancel()


async def _stop_on_leaving(job: Job, receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
    job.stop(ApiError("The client left.", status=_LEFT))


async def _next(job: Job) -> Update:
    update = await job.updates.get()
    if isinstance(update, ApiError):
        raise update
    return update


async def _stream(job: Job, update: Update, wire: _Wire, send: Send) -> None:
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
            ending = wire.failure(error)
        await write(ending, more=False)
    except OSError:  # the client left
        return


def _json(data: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(to_json(data), status, headers, media_type="application/json")


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        asked = f"{request.method} {shorten(request.scope['path'], 100)}"
        served = "POST /v1/chat/completions, /v1/responses and /v1/embeddings, and GET /v1/models"
        why = f"There is no {asked}. This server has {served}."
        error = ApiError(why, code="unknown_url", status=error.status_code, headers=error.headers)
    refusal = ApiError.of(error)
    if request.scope["path"] == "/v1/responses":
        refusal = in_own_terms(refusal)
    return _json(refusal.body, refusal.status, refusal.headers)
