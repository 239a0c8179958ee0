"""Find the texts that say the same thing, in casual Korean and English."""

from s2v.errors import S2VError
from s2v.models.sentence2vec import Sentence2Vec
from s2v.search.corpus import Corpus

__all__ = ["Corpus", "S2VError", "Sentence2Vec"]
