"""Give common Korean words a piece of their own, which starts out knowing what the word means.

The multilingual vocabulary spells most Korean syllable by syllable, and leaves it to a dozen layers
to know the words. A network with few layers does better to look them up, and runs fewer tokens.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import sentencepiece
import torch

from s2v.models.vectors import Floats, unit
from s2v.text.tokens import located
from s2v.training.network.pieces import parse_model
from s2v.training.network.ridge import ridge

_WORD_START = "▁"
_KOREAN_WORD = re.compile("[가-힣]{2,}")
_KNOWN_WORD_PIECE = re.compile(f"{_WORD_START}(?:[가-힣]{{2,}}|[a-z]{{4,}})")
_SMALL_SET_TEXTS = 4000
_SMALL_SET_WEIGHT = 5
"""Small sets have the words of games and software, which the large ones would crowd out."""
_LOG_SHARE_OF_WORDS = -2
"""Makes a word's share among these words comparable with a piece's among all pieces."""
_SCORE_MARGIN = 0.5
"""A word's log probability is at least this much above that of its spelling, so that it is used."""
_RIDGE_DAMPING = 0.3
_SPELLING_WEIGHT = 0.6
"""How much a word's first embedding is that of its old pieces, beside 1 for its meaning."""


def add_whole_words(pieces: bytes, text_sets: Sequence[Sequence[str]], count: int) -> bytes:
    """Return the SentencePiece model with the sets' commonest words that it lacks at its end."""
    uses = _count_words(text_sets)
    processor = sentencepiece.SentencePieceProcessor(model_proto=pieces)
    model = parse_model(pieces)
    size = len(model.pieces) + count
    total_uses = uses.total()
    for word, word_uses in uses.most_common():
        if len(model.pieces) == size:
            break
        spelling = processor.encode(word)
        # A word with a respelled syllable could never match, since respelling comes first.
        if len(spelling) > 1 and processor.decode(spelling) == word:
            spelled_score = sum(map(processor.get_score, spelling))
            own_score = np.log(word_uses / total_uses) + _LOG_SHARE_OF_WORDS
            score = max(own_score, spelled_score + _SCORE_MARGIN)
            model.pieces.add(piece=_WORD_START + word, score=score)
    return bytes(model.SerializeToString())


def _count_words(text_sets: Sequence[Sequence[str]]) -> Counter[str]:
    """Count the first morpheme of each typed word: 비밀번호 of 비밀번호를."""
    uses: Counter[str] = Counter()
    for texts in text_sets:
        weight = _SMALL_SET_WEIGHT if len(texts) <= _SMALL_SET_TEXTS else 1
        for text in texts:
            for morpheme in located(text):
                word = text[morpheme.start : morpheme.stop]
                starts_a_word = morpheme.start == 0 or text[morpheme.start - 1] == " "
                if starts_a_word and _KOREAN_WORD.fullmatch(word):
                    uses[word] += weight
    return uses


def added_words(old_pieces: bytes, new_pieces: bytes) -> list[str]:
    added = parse_model(new_pieces).pieces[len(parse_model(old_pieces).pieces) :]
    return [piece.piece.removeprefix(_WORD_START) for piece in added]


def with_word_embeddings(
    embeddings: torch.Tensor,
    old_pieces: bytes,
    words: list[str],
    encode: Callable[[list[str]], Floats],
) -> torch.Tensor:
    """Append an embedding for each added word, made from its spelling and its vector.

    The words that had a piece already show which embedding goes with which vector.
    """
    old = embeddings.numpy()
    names = [piece.piece for piece in parse_model(old_pieces).pieces]
    known_rows = [row for row in range(len(old)) if _KNOWN_WORD_PIECE.fullmatch(names[row])]
    known_words = [names[row].removeprefix(_WORD_START) for row in known_rows]
    known_vectors = encode(known_words)
    added_vectors = encode(words)

    is_korean = np.array([not word.isascii() for word in known_words])
    known = old[known_rows]
    centre = known[is_korean].mean(axis=0)
    typical_length = np.linalg.norm(known[is_korean] - centre, axis=1).mean()
    added_vectors -= known_vectors[is_korean].mean(axis=0)
    for in_language in (is_korean, ~is_korean):
        known[in_language] -= known[in_language].mean(axis=0)
        known_vectors[in_language] -= known_vectors[in_language].mean(axis=0)
    by_meaning = unit(added_vectors @ ridge(known_vectors, known, _RIDGE_DAMPING))

    processor = sentencepiece.SentencePieceProcessor(model_proto=old_pieces)
    spellings = [old[processor.encode(word)].mean(axis=0) for word in words]
    by_spelling = unit(np.array(spellings) - np.mean(spellings, axis=0))
    added = centre + typical_length * unit(by_meaning + _SPELLING_WEIGHT * by_spelling)
    return torch.vstack([embeddings, torch.from_numpy(added.astype(np.float32))])
