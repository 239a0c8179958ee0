"""Cut the multilingual vocabulary down to Korean and the commonest English."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import sentencepiece
import torch
from sentencepiece import sentencepiece_model_pb2

from s2v.models.blend.meaning import JAMO_LETTERS
from s2v.models.transformer.tokenizers import multilingual_id
from s2v.text.folding import FREE_JAMO

_SPECIAL_PIECES = 3
"""A model starts with the unknown piece, the start mark and the end mark."""
_SYLLABLES = [chr(code) for code in range(ord("가"), ord("힣") + 1)]

_LETTER_SCORE = -14.0
"""The log probability of a lone letter: that of a rare piece."""
_ALWAYS_KEPT = re.compile("▁?(?:.*[가-힣].*|[!-~]?)")
_CONJOINING_JAMO = re.compile("[\u1100-\u11ff]")


def cut_vocabulary(multilingual: bytes, texts: Iterable[str], size: int) -> bytes:
    """Return a SentencePiece model with every Korean piece, and the others that texts use most.

    It reads any Korean: a syllable with no piece of its own is split into pieces that exist.
    """
    model = parse_model(multilingual)
    pieces = list(model.pieces)
    processor = sentencepiece.SentencePieceProcessor(model_proto=multilingual)
    uses = Counter(number for text in texts for number in processor.encode(text))

    kept = set(range(_SPECIAL_PIECES))
    kept.update(n for n, piece in enumerate(pieces) if _ALWAYS_KEPT.fullmatch(piece.piece))
    for number, _ in uses.most_common():
        has_room = len(kept) + len(JAMO_LETTERS) < size
        if has_room and not _CONJOINING_JAMO.search(pieces[number].piece):
            kept.add(number)

    cut = parse_model(multilingual)
    cut.ClearField("pieces")
    cut.pieces.extend(pieces[number] for number in sorted(kept))
    for letter in JAMO_LETTERS:
        cut.pieces.add(piece=letter, score=_LETTER_SCORE)
    known = {piece.piece for piece in cut.pieces}
    cut.normalizer_spec.precompiled_charsmap = _splitting_rules(known)
    return bytes(cut.SerializeToString())


def cut_embeddings(embeddings: torch.Tensor, multilingual: bytes, cut: bytes) -> torch.Tensor:
    """Return the multilingual embeddings of the pieces that were kept, in their new order."""
    numbers = {piece.piece: number for number, piece in enumerate(parse_model(multilingual).pieces)}
    rows = []
    for piece in parse_model(cut).pieces:
        if piece.piece in numbers:
            sources = [piece.piece]
        else:  # a lone letter starts as the mean of the syllables that hold it
            sources = [each for each in _SYLLABLES if each in numbers]
            sources = [each for each in sources if piece.piece in _letters_of(each)] or ["<unk>"]
        ids = [multilingual_id(numbers[source]) for source in sources]
        rows.append(embeddings[ids].mean(dim=0))
    return torch.stack(rows)


def _splitting_rules(known: set[str]) -> bytes:
    """Compile rules that respell each unknown syllable: 엌 as 어ㅋ, or else letter by letter.

    They replace the model's NFKC, which folded text has been through already.
    """
    rules = []
    for syllable in _SYLLABLES:
        if syllable not in known:
            open_syllable = unicodedata.normalize("NFC", unicodedata.normalize("NFD", syllable)[:2])
            spelling = _letters_of(syllable)
            if open_syllable in known:
                spelling = open_syllable + spelling[2:]
            codes = " ".join(f"{ord(character):X}" for character in spelling)
            rules.append(f"{ord(syllable):X}\t{codes}\n")
    with TemporaryDirectory() as folder:
        path = Path(folder) / "rules.tsv"
        path.write_text("".join(rules))
        normalizer = sentencepiece.SentencePieceNormalizer(rule_tsv=str(path))
    compiled = parse_model(normalizer.serialized_model_proto())
    return bytes(compiled.normalizer_spec.precompiled_charsmap)


def _letters_of(syllable: str) -> str:
    return unicodedata.normalize("NFD", syllable).translate(FREE_JAMO)


def parse_model(model: bytes) -> Any:
    return sentencepiece_model_pb2.ModelProto.FromString(model)  # type: ignore[attr-defined]
