"""Carrying a Hugging Face tokenizer and chat template over into GGUF metadata."""

import re
from pathlib import Path
from typing import Any

from gguf import GGUFWriter, TokenType

from botplan.core.errors import ModelError
from botplan.core.files import read_text
from botplan.models.checkpoint import read_json

TOKENIZER_FILES = (
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "generation_config.json",
    "chat_template.jinja",
    "chat_template.json",
)
MAX_VOCABULARY = 2_000_000

_WORDS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|"
_REST = r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
# llama.cpp knows ways of splitting text only by name. A wrong guess would garble prompts silently.
_SPLITTERS: dict[tuple[str, ...], str] = {
    ("ByteLevel",): "gpt-2",
    ("Digits", "ByteLevel"): "smollm",
    (_WORDS + r"\p{N}{1,3}" + _REST,): "llama-bpe",
    (_WORDS + r"\p{N}" + _REST,): "qwen2",
}
_BYTE_TOKEN = re.compile(r"<0x[0-9A-F]{2}>")


def write_tokenizer(writer: GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = read_json(folder / "tokenizer.json")
    settings = read_json(folder / "special_tokens_map.json", required=False)
    settings |= read_json(folder / "tokenizer_config.json", required=False)
    model = tokenizer["model"]
    if model.get("type", "BPE") != "BPE":
        raise ModelError(f"its tokenizer is of the {model['type']} kind, and only BPE is read")
    tokens, types = _vocabulary(tokenizer, settings, config["vocab_size"])
    merges = [merge.split(" ", 1) if isinstance(merge, str) else merge for merge in model["merges"]]
    if model.get("byte_fallback"):
        writer.add_tokenizer_model("llama")
        writer.add_tokenizer_pre("default")
        writer.add_token_scores(_scores(tokens, merges))
        writer.add_add_space_prefix(_adds_space_prefix(tokenizer))
    else:
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre(_splitter(tokenizer))
        writer.add_token_merges([" ".join(merge) for merge in merges])
    writer.add_token_list(tokens)
    writer.add_token_types(types)
    generation = read_json(folder / "generation_config.json", required=False)
    _write_special_ids(writer, tokens, settings, config | generation)
    writer.add_add_bos_token(_adds_bos(tokenizer, settings))
    if template := _chat_template(folder, settings):
        writer.add_chat_template(template)


def _vocabulary(
    tokenizer: dict[str, Any], settings: dict[str, Any], size: int
) -> tuple[list[str], list[TokenType]]:
    if not 0 < size <= MAX_VOCABULARY:
        raise ModelError(f"its vocab_size is {size:,}, and the limit is {MAX_VOCABULARY:,}")
    model = tokenizer["model"]
    pieces = model.get("byte_fallback")
    known = {
        index: (text, TokenType.BYTE if pieces and _BYTE_TOKEN.fullmatch(text) else TokenType.NORMAL)
        for text, index in model["vocab"].items()
    }
    added = {int(index): token for index, token in (settings.get("added_tokens_decoder") or {}).items()}
    added |= {token["id"]: token for token in tokenizer.get("added_tokens") or ()}
    for index, token in added.items():
        text = token["content"]
        if pieces and text == model.get("unk_token"):
            known[index] = text, TokenType.UNKNOWN
        elif token.get("special") or (text.startswith("<|") and text.endswith("|>")):
            known[index] = text, TokenType.CONTROL
        else:
            known[index] = text.replace("▁", " ") if pieces else text, TokenType.USER_DEFINED
    if max(known) >= size:
        raise ModelError(f"its tokenizer has {max(known) + 1:,} tokens, but its weights only {size:,}")
    rows = [known.get(index) or (f"[PAD{index}]", TokenType.UNUSED) for index in range(size)]
    return [text for text, _ in rows], [kind for _, kind in rows]


def _scores(tokens: list[str], merges: list[list[str]]) -> list[float]:
    """SentencePiece joins the pair with the highest score first, so an earlier merge scores higher."""
    ranks: dict[str, int] = {}
    for rank, merge in enumerate(merges):
        ranks.setdefault("".join(merge), rank)
    return [-float(ranks.get(token, len(merges))) for token in tokens]


def _stages(node: dict[str, Any] | None) -> list[dict[str, Any]]:
    if not node:
        return []
    if node["type"] != "Sequence":
        return [node]
    children = node.get("pretokenizers") or node.get("normalizers") or node.get("processors") or ()
    return [stage for child in children for stage in _stages(child)]


def _splitter(tokenizer: dict[str, Any]) -> str:
    steps = []
    for stage in _stages(tokenizer.get("pre_tokenizer")):
        if stage["type"] == "Split":
            steps.append(stage["pattern"].get("Regex", "Split"))
        elif stage.get("add_prefix_space") or stage.get("individual_digits") is False:
            steps.append("unusual")
        elif stage.get("use_regex", True):
            steps.append(stage["type"])
    if tuple(steps) not in _SPLITTERS:
        raise ModelError("its tokenizer splits text in a way that is not known here")
    return _SPLITTERS[tuple(steps)]


def _adds_space_prefix(tokenizer: dict[str, Any]) -> bool:
    for stage in _stages(tokenizer.get("normalizer")) + _stages(tokenizer.get("pre_tokenizer")):
        if stage["type"] == "Prepend":
            return True
        if stage["type"] == "Metaspace":
            return stage.get("prepend_scheme") != "never" and stage.get("add_prefix_space") is not False
    return False


def _adds_bos(tokenizer: dict[str, Any], settings: dict[str, Any]) -> bool:
    for stage in _stages(tokenizer.get("post_processor")):
        if stage["type"] == "TemplateProcessing":
            return "SpecialToken" in stage["single"][0]
    return bool(settings.get("add_bos_token"))


def _write_special_ids(
    writer: GGUFWriter, tokens: list[str], settings: dict[str, Any], config: dict[str, Any]
) -> None:
    def candidates(role: str) -> list[int]:
        named = settings.get(f"{role}_token")
        text = named.get("content") if isinstance(named, dict) else named
        listed = config.get(f"{role}_token_id")
        ids: list[Any] = [tokens.index(text)] if text in tokens else []
        ids += listed if isinstance(listed, list) else [listed]
        return [index for index in dict.fromkeys(ids) if isinstance(index, int) and 0 <= index < len(tokens)]

    ends = candidates("eos")
    if not ends:
        raise ModelError("it names no end-of-text token")
    # A model may end a turn with any of several tokens, and GGUF has three places for them.
    for add, index in zip(
        (writer.add_eos_token_id, writer.add_eot_token_id, writer.add_eom_token_id),
        [ends[0], *reversed(ends[1:])],
        strict=False,
    ):
        add(index)
    others = {"bos": writer.add_bos_token_id, "unk": writer.add_unk_token_id, "pad": writer.add_pad_token_id}
    for role, add in others.items():
        if ids := candidates(role):
            add(ids[0])


def _chat_template(folder: Path, settings: dict[str, Any]) -> str | None:
    if (folder / "chat_template.jinja").exists():
        return read_text(folder / "chat_template.jinja")
    template = settings.get("chat_template")
    template = template or read_json(folder / "chat_template.json", required=False).get("chat_template")
    if isinstance(template, list):
        named = {item["name"]: item["template"] for item in template}
        template = named.get("default", template[0]["template"])
    return str(template) if template else None
