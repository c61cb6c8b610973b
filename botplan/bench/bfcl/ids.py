"""Files that list BFCL cases by id, to set test cases apart from those used for tuning."""

import json
from pathlib import Path

from botplan.core.errors import BotplanError
from botplan.core.files import read_text

FORMAT_VERSION = 1
MAX_BYTES = 1_000_000
_FORMAT = f'Write it as {{"version": {FORMAT_VERSION}, "ids": ["multiple_7", "parallel_12"]}}.'


def read_ids(path: Path) -> frozenset[str]:
    try:
        document = json.loads(read_text(path, MAX_BYTES))
    except (ValueError, RecursionError) as error:
        raise BotplanError(f"{path} is not valid JSON: {error}. {_FORMAT}") from error
    version = document.get("version") if isinstance(document, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise BotplanError(f"{path} has version {version}, from a newer botplan. Upgrade botplan to use it.")
    if version != FORMAT_VERSION:
        raise BotplanError(f"{path} does not state a known version. {_FORMAT}")
    ids = document.get("ids")
    if not (isinstance(ids, list) and ids and all(isinstance(one, str) and one.strip() for one in ids)):
        raise BotplanError(f"{path} holds no list of BFCL ids. {_FORMAT}")
    return frozenset(one.strip() for one in ids)
