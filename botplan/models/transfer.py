"""Downloads that resume, also in a later process, and requests that are tried again while that can help."""

import hashlib
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import httpx

from botplan.core.network import retry_after

ATTEMPTS = 4  # in a row, without gaining a byte
FIRST_PAUSE_SECONDS = 1.0
MAX_WAIT_SECONDS = 330  # for one request; Hugging Face counts in windows of five minutes
HEADERS = {"user-agent": "botplan", "accept-encoding": "identity"}

T = TypeVar("T")
Note = Callable[[str], None]


def may_pass(error: httpx.HTTPError) -> bool:
    if isinstance(error, httpx.HTTPStatusError):
        return error.response.is_server_error or error.response.status_code in (408, 429)
    return True


def seconds_to_wait(error: httpx.HTTPError) -> float:
    """At a rate limit: from Retry-After, else from RateLimit, as in `"api";r=0;t=55`. Otherwise 0."""
    if not isinstance(error, httpx.HTTPStatusError) or error.response.status_code != 429:
        return 0
    reset = re.search(r"; ?t=([0-9]{1,9})", error.response.headers.get("ratelimit", ""))
    return retry_after(error.response.headers) or (int(reset[1]) if reset else 0)


def retrying(action: Callable[[], T], note: Note, gained: Callable[[], int] = int) -> T:
    failures, most, waited = 0, gained(), 0.0
    while True:
        try:
            return action()
        except httpx.HTTPError as error:
            failures = 1 if gained() > most else failures + 1
            most = max(most, gained())
            waited += (told := seconds_to_wait(error))
            if failures >= ATTEMPTS or waited > MAX_WAIT_SECONDS or not may_pass(error):
                raise
            if told:
                note(f"The server's rate limit is reached. Waiting {told:.0f} s.")
            time.sleep(told + FIRST_PAUSE_SECONDS * 2 ** (failures - 1))


def complete(
    client: httpx.Client,
    url: httpx.URL | str,
    path: Path,
    size: int,
    report: Callable[[int], None],
    note: Note,
) -> None:
    """Fetch what the file at `path` lacks. `report` is given the bytes that it holds."""

    def append() -> None:
        if (start := path.stat().st_size) >= size:
            return
        with client.stream("GET", url, headers={"range": f"bytes={start}-"} if start else {}) as response:
            headers = response.raise_for_status().headers
            part = f"bytes {start}-"
            if response.status_code != 206 or not headers.get("content-range", part).startswith(part):
                if headers.get("content-length", str(size)) != str(size):  # such as a sign-in page
                    raise httpx.ReadError("the server sent something other than the file")
                start = 0
            with path.open("ab" if start else "wb") as file:
                for chunk in response.iter_raw():
                    file.write(chunk)
                    if file.tell() > size:
                        return
                    report(file.tell())
        if path.stat().st_size < size:
            raise httpx.ReadError("the connection ended early")

    path.touch()
    retrying(append, note, lambda: path.stat().st_size)


def has_digest(path: Path, digest: str, prefix: bytes = b"") -> bool:
    """`digest` is a SHA-256 or a SHA-1, of `prefix` and then the file."""
    started = hashlib.new("sha256" if len(digest) == 64 else "sha1", prefix, usedforsecurity=False)
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: started).hexdigest() == digest
