"""Train Word2Vec or Doc2Vec on the operator's own text."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from s2v.errors import InputError
from s2v.models.blend.own_words import new_words
from s2v.models.blend.weights import BUNDLED, Weights
from s2v.models.blend.words import WordsEncoder, WordVectors
from s2v.models.classic.encoders import from_gensim
from s2v.models.classic.tokenizers import TOKENIZERS
from s2v.models.classic.trained import load_own_words, save_trained
from s2v.models.vectors import unit
from s2v.text.tokens import Sentence
from s2v.training.folders import new_folder
from s2v.training.sif import sif_weights
from s2v.training.sources import write_corpus

_MIN_LINES = 500
_MIN_WORDS = 50
_MAX_WORKERS = 8
_TOKENIZER_BY_RECIPE = {"default": "stems", "plain": "hangul"}
_PLAIN_SETTINGS = {"vector_size": 100, "window": 5, "min_count": 5, "epochs": 100, "sg": 1}

_LINES_TO_TRAIN_ON = 1_000_000
"""Counting every epoch, so a small corpus gets more epochs."""
_MIN_EPOCHS = 5
_MAX_EPOCHS = 60
_SMALL_CORPUS_LINES = 20_000
_WHITENING_LINES = 20_000
_DOCUMENTS_AT_ONCE = 10_000


class Trained(NamedTuple):
    """How many distinct lines a model learned from, and how many words it knows."""

    lines: int
    words: int


class _Corpus(NamedTuple):
    """A file with a line of tokens for each text, in random order, and what was counted in it."""

    path: Path
    lines: int
    total_words: int
    word_counts: dict[str, int]


def train(
    texts: Iterable[str], out: Path, kind: str, recipe: str, chosen: Mapping[str, float]
) -> Trained:
    """Train a model and write its folder.

    `kind` is "word2vec" or "doc2vec", and `recipe` is "default" or "plain". `chosen` overrides
    the recipe's settings, by gensim's names.
    """
    with new_folder(out) as folder:
        corpus = _prepare_corpus(texts, recipe, folder.parent / "corpus.txt")
        workers = min(os.cpu_count() or 1, _MAX_WORKERS)
        settings = {"workers": workers, **_recipe_settings(recipe, corpus.lines), **chosen}
        vocabulary_size = _require_enough_words(corpus, settings["min_count"])
        if kind == "doc2vec":
            model = _train_doc2vec(corpus, settings)
        else:
            model = _train_word2vec(corpus, settings)
        if kind == "word2vec" and recipe == "default":
            save_trained(_weighted_encoder(model.wv, corpus), folder)
        else:
            save_trained(from_gensim(model, _TOKENIZER_BY_RECIPE[recipe]), folder)
        del model  # on Windows, Doc2Vec's mapped file can't be deleted while it is open
    return Trained(lines=corpus.lines, words=vocabulary_size)


def words_new_to_built_in_models(folder: Path) -> list[str]:
    """Return the words that a trained folder would add to `default` or `light`."""
    bundled, _ = Weights.load(BUNDLED)
    return new_words(bundled.words.words, load_own_words(folder))


def _prepare_corpus(texts: Iterable[str], recipe: str, path: Path) -> _Corpus:
    from gensim.models import Word2Vec
    from gensim.models.word2vec import LineSentence

    tokenize = TOKENIZERS[_TOKENIZER_BY_RECIPE[recipe]]
    lines = write_corpus(texts, tokenize, path)
    if lines < _MIN_LINES:
        needed = "texts with Hangul" if recipe == "plain" else "texts"
        raise InputError(
            f"Training needs at least {_MIN_LINES} different {needed}, and got {lines}. "
            "A few thousand do far better."
        )
    counter = Word2Vec()
    total_words, _ = counter.scan_vocab(LineSentence(str(path)))
    return _Corpus(path=path, lines=lines, total_words=total_words, word_counts=counter.raw_vocab)


def _recipe_settings(recipe: str, lines: int) -> dict[str, Any]:
    if recipe == "plain":
        return _PLAIN_SETTINGS
    epochs = int(np.clip(_LINES_TO_TRAIN_ON / lines, _MIN_EPOCHS, _MAX_EPOCHS))
    # A small corpus can't spare its rare words.
    min_count = 2 if lines < _SMALL_CORPUS_LINES else 5
    return {"vector_size": 128, "window": 8, "min_count": min_count, "epochs": epochs, "sg": 1}


def _require_enough_words(corpus: _Corpus, min_count: float) -> int:
    """Return how many words are common enough to get a vector, or stop if too few are."""
    size = sum(1 for count in corpus.word_counts.values() if count >= min_count)
    if size < _MIN_WORDS:
        raise InputError(
            f"Training needs at least {_MIN_WORDS} words that are used "
            f"{min_count} times or more, and got {size}. Add text, or lower --min-count."
        )
    return size


def _train_word2vec(corpus: _Corpus, settings: Mapping[str, Any]) -> Any:
    from gensim.models import Word2Vec
    from gensim.models.word2vec import LineSentence

    model = Word2Vec(**settings)
    model.build_vocab_from_freq(corpus.word_counts, corpus_count=corpus.lines)
    _run_epochs(model, LineSentence(str(corpus.path)), corpus)
    return model


def _train_doc2vec(corpus: _Corpus, settings: Mapping[str, Any]) -> Any:
    from gensim.models import Doc2Vec
    from gensim.models.doc2vec import TaggedLineDocument

    # Doc2Vec has no `sg`. Its counterpart of skip-gram is dm=0.
    other_settings = dict(settings)
    skip_gram = other_settings.pop("sg")
    model = Doc2Vec(dm=1 - skip_gram, dbow_words=1, **other_settings)
    model.build_vocab_from_freq(corpus.word_counts, corpus_count=corpus.lines)
    _keep_documents_on_disk(model, corpus.lines, corpus.path.with_name("documents"))
    _run_epochs(model, TaggedLineDocument(str(corpus.path)), corpus)
    return model


def _run_epochs(model: Any, lines: Iterable[Any], corpus: _Corpus) -> None:
    total_lines = corpus.lines * model.epochs
    with tqdm(total=total_lines, desc="Training", unit=" texts", mininterval=1) as bar:
        model.train(_WithProgress(lines, bar), total_words=corpus.total_words, epochs=model.epochs)
    if not np.isfinite(model.wv.vectors).all():
        raise InputError("Training diverged. Lower --alpha.")


class _WithProgress:
    """Moves a progress bar as lines are read. Unlike a generator, it can be read each epoch."""

    def __init__(self, lines: Iterable[Any], bar: "tqdm[Any]") -> None:
        self._lines = lines
        self._bar = bar

    def __iter__(self) -> Iterator[Any]:
        for line in self._lines:
            self._bar.update()
            yield line


def _keep_documents_on_disk(model: Any, count: int, path: Path) -> None:
    """Map Doc2Vec's vector for each line to a file, to save memory. Only training needs them."""
    size = model.vector_size
    vectors = np.memmap(path, np.float32, "w+", shape=(count, size))
    rng = np.random.default_rng(model.seed)
    for start in range(0, count, _DOCUMENTS_AT_ONCE):
        block = vectors[start : start + _DOCUMENTS_AT_ONCE]
        block[:] = rng.uniform(-1 / size, 1 / size, block.shape)
    model.dv.index_to_key = range(count)
    model.dv.vectors = vectors


def _weighted_encoder(keyed_vectors: Any, corpus: _Corpus) -> WordsEncoder:
    """Weigh each word by SIF, and fit the whitening on the start of the shuffled corpus."""
    directions = unit(keyed_vectors.vectors)
    centred = unit(directions - directions.mean(axis=0))
    weights = sif_weights(keyed_vectors.expandos["count"] / corpus.lines)
    sentences = []
    with corpus.path.open(encoding="utf-8") as file:
        for line in islice(file, _WHITENING_LINES):
            stems = dict.fromkeys(line.split(), 1.0)
            sentences.append(Sentence(text="", stems=stems, korean_share=0))
    words = WordVectors.quantize(dict(keyed_vectors.key_to_index), centred * weights[:, None])
    return WordsEncoder.fit(words, sentences)
