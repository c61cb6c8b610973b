"""Ordering passages with a cross-encoder, which reads each one together with the query."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace

from botplan.core.settings import Settings
from botplan.core.text import well_formed
from botplan.search.documents import Hit
from botplan.search.language import may_be_english
from botplan.search.pretrained import chosen_model, load_pretrained

DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
_BATCH_SIZE = 4  # on a CPU, padding costs more than a large batch saves
_IN_USE = threading.Lock()  # a tokenizer cannot serve two threads


@dataclass(frozen=True)
class Reranker:
    name: str
    settings: Settings

    def scores(self, query: str, texts: Sequence[str]) -> list[float] | None:
        """A logit for each text, or None where the model does not know the language or cannot be loaded."""
        if not texts:
            return []
        if self.name == DEFAULT_RERANKER and not _mostly_english(query, texts):
            return None
        return self._predict([(well_formed(query), well_formed(text)) for text in texts])

    def _predict(self, pairs: list[tuple[str, str]]) -> list[float] | None:
        model = load_pretrained("CrossEncoder", self.name, self.settings)
        if model is None:
            return None
        with _IN_USE:
            logits = model.predict(
                pairs, batch_size=_BATCH_SIZE, activation_fn=lambda logit: logit, show_progress_bar=False
            )
        return [float(logit) for logit in logits]


def load_reranker(settings: Settings) -> Reranker | None:
    """Cheap: the model itself loads on first use."""
    name = chosen_model(settings.reranker, DEFAULT_RERANKER)
    return Reranker(name, settings) if name else None


def rerank(query: str, hits: Sequence[Hit], reranker: Reranker | None) -> list[Hit]:
    """The hits by the reranker's scores, or as they were where it has none."""
    scores = reranker.scores(query, [titled(hit.title, hit.text) for hit in hits]) if reranker else None
    if scores is None:
        return list(hits)
    scored = (replace(hit, score=score) for hit, score in zip(hits, scores, strict=True))
    return sorted(scored, key=lambda hit: -hit.score)


def titled(title: str, text: str) -> str:
    """A passage as the models read it."""
    return f"{title}: {text}" if title else text


def _mostly_english(query: str, texts: Sequence[str]) -> bool:
    return may_be_english(query) and 2 * sum(map(may_be_english, texts)) > len(texts)
