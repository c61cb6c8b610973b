"""Bounds on a text's length in tokens, for a tokenizer that we do not have."""

import re

_SHORT_PIECE = re.compile(
    r" ?(?:(?<![a-z])[A-Z]?[a-z]{1,4}|[A-Z]{1,2}|[!-/:-@\[-`{-~])| {1,4}|[a-z]{1,3}|[\x00-\x7f\xc0-\u024f]"
)
_WHOLE_PIECE = re.compile(r"[A-Za-z]+|[0-9]{1,3}|[!-/:-@\[-`{-~](?=\s)")


def many_tokens(text: str) -> int:
    """More than most tokenizers need: digits and marks count singly, and other scripts by their bytes."""
    beyond_ascii = len(text.encode(errors="replace")) - len(text)
    return len(_SHORT_PIECE.findall(text)) + beyond_ascii * 5 // 4


def few_tokens(text: str) -> int:
    """Fewer than a tokenizer needs: its tokens do not reach across words."""
    return len(_WHOLE_PIECE.findall(text)) * 9 // 10
