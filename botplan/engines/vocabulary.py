"""A llama.cpp vocabulary, with content kept apart from special tokens."""

import ctypes
import re
from collections.abc import Iterable
from functools import cached_property, lru_cache
from string import whitespace
from typing import TYPE_CHECKING, Any

from botplan.engines.template import Piece
from botplan.models.native import import_llama_cpp

if TYPE_CHECKING:
    from llguidance import LLTokenizer

_ANCHOR = "\x02"  # merges with nothing, so the text after it is tokenized as if in mid-line
_LOOKS_LIKE_MARKUP = re.compile(rb"<.+>|\[.+\]", re.DOTALL)


class Vocabulary:
    def __init__(self, model: Any) -> None:
        self._llama = llama = import_llama_cpp()
        self._vocab = vocab = llama.llama_model_get_vocab(model)
        self.spellings: list[bytes] = []
        self.special: set[int] = set()
        self.end_tokens: set[int] = set()
        self._strips_left: set[int] = set()
        self._strips_right: set[int] = set()
        buffer = ctypes.create_string_buffer(16384)
        ordinary = llama.LLAMA_TOKEN_ATTR_NORMAL | llama.LLAMA_TOKEN_ATTR_BYTE
        view = memoryview(buffer)
        for token in range(llama.llama_vocab_n_tokens(vocab)):
            length = llama.llama_token_to_piece(vocab, token, buffer, len(buffer), 0, True)
            spelling = view[: max(length, 0)].tobytes()
            self.spellings.append(spelling)
            attributes = llama.llama_vocab_get_attr(vocab, token)
            if attributes & ordinary and not attributes & llama.LLAMA_TOKEN_ATTR_CONTROL:
                continue
            if llama.llama_vocab_is_eog(vocab, token):
                self.end_tokens.add(token)
            if attributes & llama.LLAMA_TOKEN_ATTR_LSTRIP:
                self._strips_left.add(token)
            if attributes & llama.LLAMA_TOKEN_ATTR_RSTRIP:
                self._strips_right.add(token)
            added_word = attributes & llama.LLAMA_TOKEN_ATTR_USER_DEFINED
            if not added_word or _LOOKS_LIKE_MARKUP.fullmatch(spelling):
                self.special.add(token)
        self.bos: int = llama.llama_vocab_bos(vocab)
        self.eos: int = llama.llama_vocab_eos(vocab)
        self.end_tokens.add(self.eos)
        self._adds_bos: bool = llama.llama_vocab_get_add_bos(vocab)
        self._plain = lru_cache(maxsize=256)(self._tokenize_plain)
        self.split_markup = lru_cache(maxsize=64)(self._find_special_tokens)

    def spell(self, token: int) -> str:
        return self.spellings[token].decode(errors="replace") if token >= 0 else ""

    def encode(self, pieces: Iterable[Piece]) -> list[int]:
        """Tokenize a prompt. Only markup can hold special tokens, and BOS comes once at most."""
        tokens: list[int] = []
        run = ""
        for piece in pieces:
            for part in self.split_markup(piece.text) if piece.is_markup else [piece.text]:
                if isinstance(part, str):
                    run += part
                else:
                    run = run.rstrip(whitespace) if part in self._strips_left else run
                    tokens += [*self._after(tokens, run), part]
                    run = ""
        tokens += self._after(tokens, run)
        return [self.bos, *tokens] if self._adds_bos and tokens[:1] != [self.bos] else tokens

    def continuation(self, text: str) -> list[int]:
        """Tokenize text that follows other text, so without the space that some tokenizers put first."""
        return list(self._tokenize_plain(_ANCHOR + text)[len(self._plain(_ANCHOR)) :])

    def special_in(self, markup: str) -> set[int]:
        return {part for part in self.split_markup(markup) if isinstance(part, int)}

    def end_turns_at(self, markup: str) -> bool:
        """Count the token that the template ends a turn with as an end. False if it is mere text."""
        first = next((part for part in self.split_markup(markup.lstrip()) if part != ""), None)
        if isinstance(first, int):
            self.end_tokens.add(first)
        return isinstance(first, int)

    @cached_property
    def grammar_tokenizer(self) -> "LLTokenizer":
        from llguidance import LLTokenizer, TokenizerWrapper

        wrapper = TokenizerWrapper(_GrammarView(self))
        return LLTokenizer(wrapper, eos_token=sorted(self.end_tokens, key=lambda token: token != self.eos))

    def _after(self, tokens: list[int], text: str) -> tuple[int, ...]:
        return self._plain(text.lstrip(whitespace) if tokens and tokens[-1] in self._strips_right else text)

    def _tokenize_plain(self, text: str) -> tuple[int, ...]:
        data = text.encode(errors="replace")
        buffer = (self._llama.llama_token * (len(data) + 8))()
        count = self._llama.llama_tokenize(self._vocab, data, len(data), buffer, len(buffer), False, False)
        if count < 0:
            buffer = (self._llama.llama_token * -count)()
            count = self._llama.llama_tokenize(self._vocab, data, len(data), buffer, -count, False, False)
        tokens = buffer[:count]
        if self.special.isdisjoint(tokens):
            return tuple(tokens)
        # llama.cpp matches a model's added tokens, such as <think>, even in plain text.
        return tuple(part for token in tokens for part in self._as_text(token))

    def _as_text(self, token: int) -> list[int]:
        if token not in self.special:
            return [token]
        return [self._byte_tokens[byte] for byte in self.spellings[token] if byte in self._byte_tokens]

    @cached_property
    def _byte_tokens(self) -> dict[int, int]:
        return {spelling[0]: token for token, spelling in enumerate(self.spellings) if len(spelling) == 1}

    @cached_property
    def special_by_spelling(self) -> dict[str, int]:
        return {self.spell(token): token for token in self.special if self.spellings[token]}

    def _find_special_tokens(self, markup: str) -> list[str | int]:
        present = sorted((name for name in self.special_by_spelling if name in markup), key=len)
        if not present:
            return [markup]
        parts = re.split("(" + "|".join(map(re.escape, reversed(present))) + ")", markup)
        return [self.special_by_spelling[part] if index % 2 else part for index, part in enumerate(parts)]


class _GrammarView:
    """The vocabulary in the shape that llguidance reads."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self.eos_token_id = vocabulary.eos
        self.bos_token_id = None
        self.tokens = vocabulary.spellings
        self.special_token_ids = sorted(vocabulary.special)

    def __call__(self, text: str | bytes) -> list[int]:
        if isinstance(text, bytes):
            raise TypeError("text only")  # tells llguidance to pass whole characters
        return self._vocabulary.continuation(text)
