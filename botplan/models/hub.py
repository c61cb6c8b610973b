"""Listing a Hugging Face repository, and downloads that resume and are verified.

huggingface_hub supplies only the token: its own downloader starts afresh in each process.
"""

import functools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import httpx

from botplan.core.errors import ModelError
from botplan.models import transfer
from botplan.models.progress import Update

MAX_LISTING_PAGES = 20
_DIGEST = re.compile(r"[0-9a-f]{64}|[0-9a-f]{40}")

T = TypeVar("T")


@dataclass(frozen=True)
class RemoteFile:
    repo: str
    path: str
    size: int
    digest: str  # SHA-256 of a large file, git's blob id of a small one, empty where the hub hides it

    def partial(self, target: Path) -> Path:
        """Named after the content, so that a file which changed on the hub is never continued."""
        return target.with_name(f"{target.name}.{self.digest[:16] or self.size}.part")

    def remaining(self, target: Path) -> int:
        held = [path.stat().st_size for path in (target, self.partial(target)) if path.exists()]
        return max(0, self.size - max(held, default=0))


class HubAnswerError(ModelError):
    """The hub can be reached, but its answer is of no use. Another request may fare better."""


class HubRefusedError(HubAnswerError):
    """The hub answered, and will not give this repository."""


@contextmanager
def connect(note: Callable[[str], None]) -> Iterator["Hub"]:
    """Open the hub that the usual HF_* variables and `hf auth login` describe."""
    from huggingface_hub import get_token

    if os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE"):
        raise ModelError("The model is not installed, and HF_HUB_OFFLINE forbids fetching it. Unset it.")
    headers = dict(transfer.HEADERS)
    if token := get_token():
        if not (token.isascii() and token.isprintable()):
            raise ModelError("The Hugging Face token holds a stray character. Check HF_TOKEN.")
        headers["authorization"] = f"Bearer {token}"  # httpx drops it on a redirect to another host
    seconds = os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT", "")
    timeout = httpx.Timeout(int(seconds) if seconds.isdecimal() else 30, connect=10)
    endpoint = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    try:
        client = httpx.Client(base_url=endpoint, headers=headers, timeout=timeout, follow_redirects=True)
    except (httpx.InvalidURL, ImportError, ValueError, OSError) as error:
        raise ModelError(f"Cannot use HF_ENDPOINT, or the proxy or certificate settings: {error}") from error
    with client:
        yield Hub(client, note)


class Hub:
    def __init__(self, client: httpx.Client, note: Callable[[str], None]) -> None:
        self._client, self._note = client, note
        self._listings: dict[str, dict[str, RemoteFile]] = {}
        self._unlisted: dict[str, HubAnswerError] = {}

    def files(self, repo: str, names: Iterable[str]) -> dict[str, RemoteFile]:
        """All of a repository's files, or those among `names` where the hub serves files but no listing."""
        if repo not in self._listings and repo not in self._unlisted:
            try:
                self._listings[repo] = self._retrying(repo, lambda: self._list(repo))
            except HubAnswerError as error:
                self._unlisted[repo] = error
        if repo in self._listings:
            return self._listings[repo]
        found = {}
        for name in names:
            with suppress(HubRefusedError):
                found[name] = self._retrying(repo, functools.partial(self._look_up, repo, name))
        if not found:
            raise self._unlisted[repo]
        return found

    def download(self, targets: Mapping[Path, RemoteFile], update: Update) -> None:
        total = sum(file.size for file in targets.values()) or 1
        finished = 0

        def report(held: float) -> None:
            update((finished + held) / total)

        for target, file in targets.items():
            self._download(file, target, report)
            finished += file.size

    def _list(self, repo: str) -> dict[str, RemoteFile]:
        files: dict[str, RemoteFile] = {}
        query = "recursive=true"
        for _ in range(MAX_LISTING_PAGES):
            response = self._client.get(f"/api/models/{repo}/tree/main?{query}").raise_for_status()
            try:
                files |= {f["path"]: _remote_file(repo, f) for f in response.json() if f["type"] == "file"}
            except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
                raise HubAnswerError(
                    f"The hub's answer about {repo} is not a list of files. "
                    "Check HF_ENDPOINT, and whether this network wants you to sign in."
                ) from error
            if "next" not in response.links:
                break
            query = httpx.URL(response.links["next"]["url"]).query.decode()
        return files

    def _look_up(self, repo: str, name: str) -> RemoteFile:
        response = self._client.head(_file_url(repo, name), follow_redirects=False)
        digest = ""
        for _ in range(self._client.max_redirects):
            # A plain ETag is the storage's own, and no checksum of the content.
            digest = digest or response.headers.get("x-linked-etag", "").strip('"')
            if "x-linked-size" in response.headers or not response.next_request:
                break
            response = self._client.send(response.next_request, follow_redirects=False)
        if "x-linked-size" not in response.headers:
            response.raise_for_status()
        size = response.headers.get("x-linked-size") or response.headers.get("content-length", "")
        if not size.isdecimal():
            raise HubAnswerError(f"The hub gives no size for {name} in {repo}. Check HF_ENDPOINT.")
        return RemoteFile(repo, name, int(size), digest if _DIGEST.fullmatch(digest) else "")

    def _download(self, file: RemoteFile, target: Path, report: Update) -> None:
        if target.exists() and _is_intact(target, file):
            return
        target.unlink(missing_ok=True)
        partial = file.partial(target)
        partial.touch()
        # What an earlier run left may be damaged; that earns one fresh start.
        for _ in range(2 if partial.stat().st_size else 1):
            with self._explaining(file.repo):
                url = _file_url(file.repo, file.path)
                transfer.complete(self._client, url, partial, file.size, report, self._note)
            if _is_intact(partial, file):
                partial.replace(target)
                return
            partial.write_bytes(b"")
        partial.unlink()
        raise ModelError(f"{file.path} from {file.repo} does not match its checksum. Run the command again.")

    def _retrying(self, repo: str, action: Callable[[], T]) -> T:
        with self._explaining(repo):
            return transfer.retrying(action, self._note)

    @contextmanager
    def _explaining(self, repo: str) -> Iterator[None]:
        try:
            yield
        except httpx.HTTPError as error:
            status = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else 0
            if not transfer.may_pass(error):
                raise HubRefusedError(
                    f"The hub refused {repo} (HTTP {status}). Check the name; for a gated or private "
                    "repository, accept its terms and set HF_TOKEN."
                ) from None
            if status == httpx.codes.TOO_MANY_REQUESTS:
                seconds = transfer.seconds_to_wait(error)
                when = f"in {seconds:,.0f} seconds" if seconds else "in a few minutes"
                raise ModelError(
                    f"The hub's rate limit is reached (HTTP 429). Run the command again {when}, or set "
                    "HF_TOKEN for a higher limit; a download resumes where it stopped."
                ) from None
            cause = f"HTTP {status}" if status else str(error) or type(error).__name__
            raise (HubAnswerError if status else ModelError)(
                f"Cannot fetch from {self._client.base_url.host or 'HF_ENDPOINT'}: {cause}. "
                "Check the connection and run the command again; a download resumes where it stopped."
            ) from None


def _file_url(repo: str, path: str) -> str:
    return f"/{repo}/resolve/main/{quote(path)}"


def _remote_file(repo: str, item: dict[str, Any]) -> RemoteFile:
    digest = (item.get("lfs") or item).get("oid", "")
    return RemoteFile(repo, str(item["path"]), int(item["size"]), digest if _DIGEST.fullmatch(digest) else "")


def _is_intact(path: Path, file: RemoteFile) -> bool:
    if path.stat().st_size != file.size:
        return False
    blob_header = b"blob %d\0" % file.size if len(file.digest) == 40 else b""
    return not file.digest or transfer.has_digest(path, file.digest, blob_header)
