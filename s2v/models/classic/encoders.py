"""The textbook methods: the plain mean of word vectors, and Doc2Vec inference."""

import re
import threading
import zlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s2v.models.vectors import Floats, unit
from s2v.models.vocabulary import Vocabulary
from s2v.text.folding import MAX_CHARACTERS, fold
from s2v.text.tokens import analyze, morphemes


def _nltk_tokens(text: str) -> list[str]:
    # Imported here: with what it brings, nltk takes 90 MB that the built-in models don't need.
    from nltk.tokenize import PunktSentenceTokenizer, word_tokenize

    # An untrained splitter needs no download.
    sentences = PunktSentenceTokenizer().tokenize(text)
    return [token for each in sentences for token in word_tokenize(each, preserve_line=True)]


TOKENIZERS: dict[str, Callable[[str], list[str]]] = {
    "nltk": _nltk_tokens,
    "morphemes": morphemes,
    "hangul": lambda text: _nltk_tokens(re.sub("[^가-힣]+", " ", fold(text))),
    "stems": lambda text: list(analyze(fold(text)).stems),
}
FILE_TOKENS = ("nltk", "morphemes")
"""The ways of splitting that vectors from elsewhere may have been trained with."""


class PlainMean:
    method = "mean of word vectors (n_similarity)"
    _part = "words"

    def __init__(self, vocabulary: Vocabulary, tokenizer: str) -> None:
        self.vocabulary, self.tokenizer = vocabulary, tokenizer
        self.widths = {self._part: int(vocabulary.vectors.shape[1])}

    def tokens(self, text: str) -> dict[str, str]:
        return {token: token for token in self._split(text)}

    def identity(self, text: str) -> str:
        return text if fold(text) else ""

    def encode(self, texts: Sequence[str]) -> Floats:
        vectors = np.zeros((len(texts), self.widths[self._part]), np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            if known := [token for token in self._split(text) if token in self.vocabulary.rows]:
                vector[:] = self._vector(known)
        return unit(vectors)

    def _split(self, text: str) -> list[str]:
        return TOKENIZERS[self.tokenizer](text[:MAX_CHARACTERS]) if fold(text) else []

    def _vector(self, words: list[str]) -> Floats:
        rows = [self.vocabulary.rows[word] for word in words]
        return np.asarray(self.vocabulary.vectors[rows].mean(axis=0))


class Inference(PlainMean):
    """Doc2Vec as gensim infers it, but seeded by the words, so that a text has one vector."""

    method = "Doc2Vec inference (similarity_unseen_docs)"
    _part = "doc2vec"
    SETTINGS = ("dm", "dm_mean", "window", "negative", "ns_exponent", "sample", "epochs", "alpha")

    def __init__(
        self,
        vocabulary: Vocabulary,
        tokenizer: str,
        counts: NDArray[np.int64],
        outputs: Floats,
        settings: dict[str, Any],
    ) -> None:
        from gensim.models import Doc2Vec

        super().__init__(vocabulary, tokenizer)
        self.counts, self.outputs, self.settings = counts, outputs, settings
        self._lock = threading.Lock()
        self._model = model = Doc2Vec(vector_size=outputs.shape[1], min_count=0, **settings)
        model.build_vocab_from_freq(dict(zip(vocabulary.rows, counts.tolist(), strict=True)))
        order = [vocabulary.rows[word] for word in model.wv.index_to_key]
        model.wv.vectors[:], model.syn1neg[:] = vocabulary.vectors[order], outputs[order]

    def _vector(self, words: list[str]) -> Floats:
        from gensim.models.doc2vec_inner import train_document_dbow, train_document_dm

        model, size = self._model, self.outputs.shape[1]
        step = train_document_dm if model.dm else train_document_dbow
        frozen = {"learn_words": False, "learn_hidden": False}
        # gensim's own infer_vector starts from Python's hash, which differs between processes.
        with self._lock:
            model.random = np.random.RandomState(zlib.crc32(" ".join(words).encode()))
            vector = ((model.random.rand(1, size) - 0.5) / size).astype(np.float32)
            own = {"doctag_vectors": vector, "doctags_lockf": np.ones(1, np.float32)}
            for rate in np.linspace(model.alpha, model.min_alpha, model.epochs):
                step(model, words, [0], rate, **frozen, **own)
        return np.asarray(vector[0])


def from_gensim(model: Any, tokenizer: str) -> PlainMean:
    """Take what encoding needs from a Doc2Vec, a Word2Vec or its KeyedVectors."""
    words = getattr(model, "wv", model)
    rows = {str(word): row for row, word in enumerate(words.index_to_key)}
    vocabulary = Vocabulary(rows, np.asarray(words.vectors[: len(rows)], np.float32))
    if not hasattr(model, "dv"):
        return PlainMean(vocabulary, tokenizer)
    named = {"dm": int(model.dm), "dm_mean": model.cbow_mean}
    settings = {
        key: named[key] if key in named else getattr(model, key) for key in Inference.SETTINGS
    }
    return Inference(vocabulary, tokenizer, words.expandos["count"], model.syn1neg, settings)
