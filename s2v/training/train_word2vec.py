"""Train Word2Vec or Doc2Vec on the operator's own text."""

import os
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from s2v.errors import InputError
from s2v.models.blend.words import WordsEncoder
from s2v.models.classic import trained
from s2v.models.classic.encoders import TOKENIZERS, from_gensim
from s2v.models.vectors import unit
from s2v.text.tokens import Sentence
from s2v.training.folders import new_folder
from s2v.training.sources import write_corpus

LEAST_LINES, LEAST_WORDS = 500, 50
_TOKENS = {"default": "stems", "plain": "hangul"}
_PLAIN = {"vector_size": 100, "window": 5, "min_count": 5, "epochs": 100, "sg": 1}
_SIF = 0.03
_WHITENED_ON = 20_000


class Trained(NamedTuple):
    lines: int
    words: int


def train(
    texts: Iterable[str], out: Path, kind: str, recipe: str, chosen: Mapping[str, float]
) -> Trained:
    """Write a model's folder. `chosen` overrides the recipe's settings, by gensim's names."""
    from gensim.models import Doc2Vec, Word2Vec
    from gensim.models.doc2vec import TaggedLineDocument
    from gensim.models.word2vec import LineSentence

    with new_folder(out) as folder:
        corpus = folder.parent / "corpus.txt"
        lines = write_corpus(texts, TOKENIZERS[_TOKENS[recipe]], corpus)
        hangul = " with Hangul" * (recipe == "plain")
        if lines < LEAST_LINES:
            raise InputError(
                f"Training needs at least {LEAST_LINES} different texts{hangul}, and got {lines}. "
                "A few thousand do far better."
            )
        settings = {"workers": min(os.cpu_count() or 1, 8), **_settings(recipe, lines), **chosen}
        counted = Word2Vec(min_count=settings["min_count"])
        total, _ = counted.scan_vocab(LineSentence(str(corpus)))
        if kind == "doc2vec":
            model = Doc2Vec(dm=1 - settings.pop("sg"), dbow_words=1, **settings)
            stream = TaggedLineDocument(str(corpus))
        else:
            model, stream = Word2Vec(**settings), LineSentence(str(corpus))
        known = sum(count >= settings["min_count"] for count in counted.raw_vocab.values())
        if known < LEAST_WORDS:
            raise InputError(
                f"Training needs at least {LEAST_WORDS} words that are used "
                f"{settings['min_count']} times or more, and got {known}. "
                "Add text, or lower --min-count."
            )
        model.build_vocab_from_freq(counted.raw_vocab, corpus_count=lines)
        if kind == "doc2vec":
            _keep_documents_on_disk(model, lines, folder.parent / "documents")
        with tqdm(total=lines * model.epochs, desc="Training", unit=" texts", mininterval=1) as bar:
            model.train(_Counting(stream, bar), total_words=total, epochs=model.epochs)
        if not np.isfinite(model.wv.vectors).all():
            raise InputError("Training diverged. Lower --alpha.")
        if kind == "word2vec" and recipe == "default":
            trained.save(_weighted(model.wv, corpus, lines), folder)
        else:
            trained.save(from_gensim(model, _TOKENS[recipe]), folder)
        del model  # on Windows, a mapped file can't be deleted
    return Trained(lines, known)


def _settings(recipe: str, lines: int) -> dict[str, Any]:
    if recipe == "plain":
        return _PLAIN
    # A small corpus needs more passes, and can't spare its rare words.
    epochs = int(np.clip(1_000_000 / lines, 5, 60))
    min_count = 2 if lines < 20_000 else 5
    return {"vector_size": 128, "window": 8, "min_count": min_count, "epochs": epochs, "sg": 1}


class _Counting:
    def __init__(self, stream: Iterable[Any], bar: "tqdm[Any]") -> None:
        self._stream, self._bar = stream, bar

    def __iter__(self) -> Any:
        for line in self._stream:
            self._bar.update()
            yield line


def _keep_documents_on_disk(model: Any, count: int, path: Path) -> None:
    """Doc2Vec learns a vector for each line, which only training needs."""
    size, rng = model.vector_size, np.random.default_rng(model.seed)
    model.dv.index_to_key = range(count)
    model.dv.vectors = vectors = np.memmap(path, np.float32, "w+", shape=(count, size))
    for start in range(0, count, 10_000):
        block = vectors[start : start + 10_000]
        block[:] = rng.uniform(-1 / size, 1 / size, block.shape)


def _weighted(words: Any, corpus: Path, lines: int) -> WordsEncoder:
    """Weigh each word by SIF, and whiten the means of the corpus, which is in random order."""
    weights = _SIF / (_SIF + words.expandos["count"] / lines)
    with corpus.open(encoding="utf-8") as file:
        stems = [dict.fromkeys(line.split(), 1.0) for line in islice(file, _WHITENED_ON)]
    centred = unit(unit(words.vectors) - unit(words.vectors).mean(axis=0))
    sentences = [Sentence("", each, 0) for each in stems]
    return WordsEncoder.fit(dict(words.key_to_index), centred * weights[:, None], sentences)
