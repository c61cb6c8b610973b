"""Fetching an offline Wikipedia: from an edition's name or an address to a verified file."""

import hashlib
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import httpx

from botplan.core.errors import BotplanError
from botplan.core.extras import import_extra
from botplan.core.locks import lock_or_refuse
from botplan.models import transfer
from botplan.models.progress import Reporter, StderrProgress, format_size

DEFAULT_EDITION = "simple"
DEFAULT_MIRROR = "https://download.kiwix.org/zim/wikipedia/"
SPARE_BYTES = 100_000_000
MAX_LISTING_BYTES = 20_000_000
_ARCHIVE = re.compile(r"\b(wikipedia_([a-z0-9_-]{1,100})_(\d{4}-\d\d[a-z]?)\.zim)(?![.\w])")
_FILE_NAME = re.compile(r"\w[\w.+-]{0,180}\.(zim|xml|bz2|gz)", re.IGNORECASE)
_FIRST_BYTES = (b"ZIM\x04", b"BZh", b"\x1f\x8b")


@dataclass(frozen=True)
class _Offer:
    url: httpx.URL
    name: str
    size: int
    digest: str  # empty where the mirror has none
    version: str  # whatever tells this content from a later file of the same name


def download_wikipedia(
    edition: str,
    folder: Path,
    mirror: str | None = None,
    confirm: Callable[[str, int], bool] = lambda name, size: True,
    progress: Reporter | None = None,
) -> Path:
    """Download into `folder`, or finish doing so, and return the file.

    `edition` is a language's code ("simple", "de"), a fuller Kiwix name ("en_top", "fr_all_mini") or the
    address of a ZIM file or a dump. `confirm` is given the file's name and the bytes that remain to fetch.
    """
    progress = progress or StderrProgress()
    edition = edition.strip() or DEFAULT_EDITION
    is_address = "://" in edition
    if not is_address or edition.lower().endswith(".zim"):
        import_extra("libzim", "zim", "Reading a ZIM file")  # better told before the download than after
    try:
        with httpx.Client(headers=transfer.HEADERS, timeout=30, follow_redirects=True) as client:
            url = httpx.URL(edition) if is_address else _latest(client, mirror or DEFAULT_MIRROR, edition)
            offer = _offer(client, url)
            with lock_or_refuse(folder / ".download.lock", f"downloading into {folder}"):
                return _download(client, offer, folder / offer.name, confirm, progress)
    except httpx.HTTPStatusError as error:
        address, status = error.request.url.copy_with(userinfo=b""), error.response.status_code
        raise BotplanError(f"{address} answered HTTP {status}. Check the address, or try later.") from None
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, ImportError) as error:
        raise BotplanError(
            f"Cannot download Wikipedia: {error or type(error).__name__}. Check the address and the "
            "connection, and run the command again; it resumes where it stopped."
        ) from error
    except OSError as error:
        raise BotplanError(f"Cannot write to {folder}: {error.strerror or error}.") from error


def _latest(client: httpx.Client, mirror: str, edition: str) -> httpx.URL:
    """Kiwix names its files wikipedia_LANGUAGE_SELECTION_FLAVOUR_MONTH.zim, and lists them in one folder."""
    listing = httpx.URL(mirror.rstrip("/") + "/")
    offered = [
        (name.replace("en_simple", "en-simple"), month, file)  # it had the first spelling until 2026
        for file, name, month in _ARCHIVE.findall(_text(client, listing))
    ]
    if not offered:
        raise BotplanError(f"{listing.host} lists no Wikipedia at {listing.path}. Give a ZIM file's address.")
    asked = edition.lower().removeprefix("wikipedia_").removesuffix(".zim")
    asked = re.sub(r"^(en_)?simple", "en-simple", asked)
    for ending in ("_all_nopic", "_nopic", "", "_all", "_all_maxi", "_maxi"):
        if found := [
            (month, file) for name, month, file in offered if asked + ending in (name, f"{name}_{month}")
        ]:
            return listing.join(max(found)[1])
    language = asked.partition("_")[0] + "_"
    similar = sorted({name for name, _, _ in offered if name.startswith(language)})
    hint = (
        f"It has: {', '.join(similar[:20])}." if similar else "Give a language's code, such as de, or simple."
    )
    raise BotplanError(f"The mirror has no Wikipedia edition {edition!r}. {hint}")


def _text(client: httpx.Client, url: httpx.URL, max_bytes: int = MAX_LISTING_BYTES) -> str:
    content = bytearray()
    with client.stream("GET", url) as response:
        for chunk in response.raise_for_status().iter_bytes():
            content += chunk
            if len(content) > max_bytes:
                break
    return content.decode(errors="replace")


def _offer(client: httpx.Client, url: httpx.URL) -> _Offer:
    name = url.path.rpartition("/")[2]
    if not _FILE_NAME.fullmatch(name):
        raise BotplanError("The address must end in the name of a .zim, .xml, .xml.bz2 or .xml.gz file.")
    with client.stream("GET", url) as response:  # some mirrors refuse HEAD
        headers = response.raise_for_status().headers
    if not headers.get("content-length", "").isdecimal():
        raise BotplanError(f"The server does not tell the size of {name}. Download it by other means.")
    digest = _published_digest(client, url, name)
    # Kiwix's mirrors each have their own ETag for the same file.
    stamp = digest or headers.get("last-modified") or headers.get("etag", "")
    version = hashlib.sha256(f"{headers['content-length']} {stamp}".encode()).hexdigest()[:16]
    return _Offer(url, name, int(headers["content-length"]), digest, version)


def _published_digest(client: httpx.Client, url: httpx.URL, name: str) -> str:
    """Kiwix has NAME.sha256 beside each file; Wikimedia has one list for each dump's folder."""
    places = {f"{name}.sha256": r"\A\s*([0-9a-f]{64})\b"}
    if dump := re.match(r"\w+-\d{8}", name):
        places[f"{dump[0]}-sha1sums.txt"] = rf"(?m)^([0-9a-f]{{40}}) +{re.escape(name)}\s*$"
    for place, pattern in places.items():
        try:
            if found := re.search(pattern, _text(client, url.join(place), 2_000_000), re.IGNORECASE):
                return found[1].lower()
        except httpx.HTTPStatusError as error:
            if transfer.may_pass(error):
                raise
    return ""


def _download(
    client: httpx.Client, offer: _Offer, target: Path, confirm: Callable[[str, int], bool], progress: Reporter
) -> Path:
    if target.exists() and _is_intact(target, offer, progress):
        return target
    partial = target.with_name(f"{target.name}.{offer.version}.part")
    held = partial.stat().st_size if partial.exists() else 0
    remaining, free = max(0, offer.size - held), shutil.disk_usage(target.parent).free
    if remaining and remaining + SPARE_BYTES > free:
        raise BotplanError(
            f"{offer.name} needs {format_size(remaining + SPARE_BYTES)}, and {target.parent} has "
            f"{format_size(free)} free. Make room, or choose a smaller edition."
        )
    if remaining and not confirm(offer.name, remaining):
        raise BotplanError(f"{offer.name} ({format_size(offer.size)}) was not downloaded.")
    for outdated in set(target.parent.glob(f"{target.name}.*.part")) - {partial}:
        outdated.unlink()
    action = "Resuming" if held else "Downloading"
    with progress.task(f"{action} {offer.name} ({format_size(offer.size)})") as update:
        transfer.complete(
            client, offer.url, partial, offer.size, lambda held: update(held / offer.size), progress.note
        )
    if not _is_intact(partial, offer, progress):
        partial.unlink()
        raise BotplanError(f"What arrived is not an intact {offer.name}. Run the command again.")
    if not offer.digest:
        progress.note("The server publishes no checksum, so only the size was checked.")
    return partial.replace(target)


def _is_intact(path: Path, offer: _Offer, progress: Reporter) -> bool:
    if path.stat().st_size != offer.size:
        return False
    if offer.digest:
        progress.note(f"Checking {offer.name}")
        return transfer.has_digest(path, offer.digest)
    with path.open("rb") as file:
        return offer.name.lower().endswith(".xml") or file.read(4).startswith(_FIRST_BYTES)
