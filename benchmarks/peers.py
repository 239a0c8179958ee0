"""What people would use instead of s2v. Each scores every query against every stored text."""

import importlib.util
import re

import numpy as np
from gensim.models import Word2Vec
from nltk.tokenize import NLTKWordTokenizer

from benchmarks.lines import read_source
from s2v.analysis.evaluation import by_vectors
from s2v.models.transformer.published import ENGLISH, MULTILINGUAL
from s2v.models.vectors import unit
from s2v.text.folding import fold
from s2v.text.tokens import analyze
from s2v.training.recipe import MPNET

TRANSFORMERS = {
    "multilingual MiniLM": MULTILINGUAL,
    "multilingual mpnet": MPNET,
    "all-MiniLM-L6-v2": ENGLISH,
}
_PLAIN_LINES = 50_000


def remembering(encode):
    """Run a slow encoder once for a text, however many tasks and blends it comes up in."""
    vectors = {}

    def remembered(texts):
        if new := [text for text in dict.fromkeys(texts) if text not in vectors]:
            vectors.update(zip(new, encode(new), strict=True))
        return np.array([vectors[text] for text in texts])

    return remembered


def published_transformer(published=MULTILINGUAL):
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(published.repository, revision=published.revision, device="cpu")


def sentence_transformers(published):
    """Score with a published model. bfloat16, where the processor has it, is 4 times as fast."""
    import torch

    model = published_transformer(published)
    if torch.cpu.get_capabilities().get("avx512_bf16"):
        model = model.bfloat16()
    return by_vectors(remembering(lambda texts: unit(model.encode(texts, batch_size=64))))


def plain_word2vec(data):
    """The textbook method: Hangul only, nltk's tokens, skip-gram, and the plain mean."""
    tokenizer = NLTKWordTokenizer()

    def tokens(text):
        return tokenizer.tokenize(re.sub("[^가-힣]+", " ", text))

    lines = read_source(data, "nsmc")[:_PLAIN_LINES] + read_source(data, "kote")
    sentences = [tokens(line) for line in lines]
    words = Word2Vec(sentences, sg=1, window=5, min_count=5, epochs=100, workers=2).wv

    def mean(text):
        known = [token for token in tokens(text) if token in words]
        return words[known].mean(axis=0) if known else np.zeros(words.vector_size)

    return by_vectors(lambda texts: unit(np.array([mean(text) for text in texts])))


def stems(text):
    return list(analyze(fold(text)).stems)


def bm25(queries, stored, tokenize=stems):
    """BM25, by default over s2v's own stems. Scores are the library's, and have no ceiling."""
    import bm25s

    index = bm25s.BM25()
    index.index([tokenize(text) for text in stored], show_progress=False)
    return np.array([index.get_scores(tokenize(query) or [""]) for query in queries])


def bm25_retrievers(texts):
    """Return a function from a query to its best ten, for each installed backend of bm25s."""
    if not importlib.util.find_spec("bm25s"):
        return {}
    import bm25s

    tokens = [stems(text) for text in texts]
    retrievers = {}
    for backend in filter(importlib.util.find_spec, ["numpy", "numba"]):
        index = bm25s.BM25(backend=backend)
        index.index(tokens, show_progress=False)

        def retrieve(query, index=index):
            return index.retrieve([stems(query) or [""]], k=10, show_progress=False)

        retrieve(texts[0])  # numba compiles on the first call
        retrievers[f"bm25s on {backend}"] = retrieve
    return retrievers
