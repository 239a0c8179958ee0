"""The textbook methods: the plain mean of word vectors, and Doc2Vec inference."""

import threading
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from s2v.models.classic.tokenizers import TOKENIZERS
from s2v.models.vectors import Floats, row_numbers, unit
from s2v.models.vocabulary import Vocabulary
from s2v.text.folding import MAX_CHARACTERS, fold

FILE_TOKENS = ("nltk", "morphemes")
"""The tokenizers that a user may choose for vectors that were trained elsewhere."""

_RANDOM_TEXTS = 500
_FEWEST_RANDOM_WORDS = 2
_MOST_RANDOM_WORDS = 32
_MIN_VOCABULARY_FOR_RANDOM_TEXTS = 50
"""With fewer words, some random text would equal any query."""
_ZIPF_FIRST_RANK = 3
"""Counting ranks from here makes the commonest words about as frequent as in real text."""


class PlainMean:
    """Encodes a text as the unweighted mean of its words' vectors, as gensim does."""

    method = "mean of word vectors (n_similarity)"
    _part = "words"

    def __init__(self, vocabulary: Vocabulary, tokenizer: str) -> None:
        self.vocabulary = vocabulary
        self.tokenizer = tokenizer
        self._dimensions = int(vocabulary.vectors.shape[1])
        self.widths = {self._part: self._dimensions}
        self.random_texts = self._encode_random_texts()
        """Vectors of texts of random words. They show what cosines chance alone gives."""

    def tokens(self, text: str) -> dict[str, str]:
        return {token: token for token in self._split(text)}

    def identity(self, text: str) -> str:
        return text if fold(text) else ""

    def encode(self, texts: Sequence[str]) -> Floats:
        vectors = np.zeros((len(texts), self._dimensions), np.float32)
        for row, text in enumerate(texts):
            known = [token for token in self._split(text) if token in self.vocabulary.rows]
            if known:
                vectors[row] = self._vector(known)
        return unit(vectors)

    def _encode_random_texts(self) -> Floats:
        """Draw words by Zipf's law, as a vocabulary lists its commonest first."""
        words = list(self.vocabulary.rows)
        if len(words) < _MIN_VOCABULARY_FOR_RANDOM_TEXTS:
            return np.zeros((0, self._dimensions), np.float32)
        frequencies = 1 / (np.arange(len(words)) + _ZIPF_FIRST_RANK)
        rng = np.random.RandomState(0)
        shape = (_RANDOM_TEXTS, _MOST_RANDOM_WORDS)
        drawn = rng.choice(len(words), shape, p=frequencies / frequencies.sum())
        vectors = []
        for rows in drawn:
            length = rng.randint(_FEWEST_RANDOM_WORDS, _MOST_RANDOM_WORDS + 1)
            vectors.append(self._vector([words[row] for row in rows[:length]]))
        return unit(np.array(vectors))

    def _split(self, text: str) -> list[str]:
        if not fold(text):
            return []
        tokenize = TOKENIZERS[self.tokenizer]
        return tokenize(text[:MAX_CHARACTERS])

    def _vector(self, words: list[str]) -> Floats:
        rows = [self.vocabulary.rows[word] for word in words]
        return np.asarray(self.vocabulary.vectors[rows].mean(axis=0))


class Doc2VecInference(PlainMean):
    """Encodes a text as gensim's Doc2Vec infers it, but always to the same vector.

    gensim's own infer_vector starts from Python's hash, which differs between processes.
    """

    method = "Doc2Vec inference (similarity_unseen_docs)"
    _part = "doc2vec"
    SETTINGS = ("dm", "dm_mean", "window", "negative", "ns_exponent", "sample", "epochs", "alpha")
    """The arguments of gensim's Doc2Vec that inference depends on."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        tokenizer: str,
        word_counts: NDArray[np.int64],
        output_weights: Floats,
        settings: dict[str, Any],
    ) -> None:
        self.word_counts = word_counts
        self.output_weights = output_weights
        self.settings = settings
        self._model = self._build_gensim_model(vocabulary)
        self._lock = threading.Lock()  # each inference replaces the model's random state
        super().__init__(vocabulary, tokenizer)  # last, because it encodes

    def _build_gensim_model(self, vocabulary: Vocabulary) -> Any:
        from gensim.models import Doc2Vec

        rows = vocabulary.rows
        model = Doc2Vec(vector_size=self.output_weights.shape[1], min_count=0, **self.settings)
        model.build_vocab_from_freq(dict(zip(rows, self.word_counts.tolist(), strict=True)))
        gensim_order = [rows[word] for word in model.wv.index_to_key]
        model.wv.vectors[:] = vocabulary.vectors[gensim_order]
        model.syn1neg[:] = self.output_weights[gensim_order]
        return model

    def _vector(self, words: list[str]) -> Floats:
        from gensim.models.doc2vec_inner import train_document_dbow, train_document_dm

        model = self._model
        size = model.vector_size
        train_document = train_document_dm if model.dm else train_document_dbow
        seed = zlib.crc32(" ".join(words).encode())
        with self._lock:
            model.random = np.random.RandomState(seed)
            vectors = ((model.random.rand(1, size) - 0.5) / size).astype(np.float32)
            lock_factors = np.ones(1, np.float32)  # 1 lets the vector learn
            for learning_rate in np.linspace(model.alpha, model.min_alpha, model.epochs):
                train_document(
                    model,
                    words,
                    doctag_indexes=[0],
                    alpha=learning_rate,
                    learn_words=False,
                    learn_hidden=False,
                    doctag_vectors=vectors,
                    doctags_lockf=lock_factors,
                )
        return np.asarray(vectors[0])


def from_gensim(model: Any, tokenizer: str) -> PlainMean:
    """Make an encoder of a gensim Doc2Vec, Word2Vec or KeyedVectors."""
    keyed_vectors = getattr(model, "wv", model)
    rows = row_numbers(map(str, keyed_vectors.index_to_key))
    vectors = np.asarray(keyed_vectors.vectors[: len(rows)], np.float32)
    vocabulary = Vocabulary(rows, vectors)
    is_doc2vec = hasattr(model, "dv")
    if not is_doc2vec:
        return PlainMean(vocabulary, tokenizer)
    return Doc2VecInference(
        vocabulary,
        tokenizer,
        word_counts=keyed_vectors.expandos["count"],
        output_weights=model.syn1neg,
        settings={name: _doc2vec_setting(model, name) for name in Doc2VecInference.SETTINGS},
    )


def _doc2vec_setting(model: Any, name: str) -> Any:
    """Return the value that a Doc2Vec was given for an argument of its constructor."""
    if name == "dm":
        return int(model.dm)
    if name == "dm_mean":
        return model.cbow_mean
    return getattr(model, name)
