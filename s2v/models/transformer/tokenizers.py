"""Turn a text into a transformer's input: its pieces' ids, between a start and an end mark."""

from collections.abc import Callable
from pathlib import Path

import sentencepiece

from s2v.models.transformer.published import SENTENCEPIECE_FILE, WORDPIECE_FILE

KOREAN_PIECES_FILE = "pieces.model"
MAX_TOKENS = 128

TokenIds = Callable[[str], list[int]]

# The multilingual models number the pieces from 1, and put the special ones in another order.
_MULTILINGUAL_SPECIAL_IDS = {0: 3, 1: 0, 2: 2}


def sentencepiece_tokenizer(path: Path) -> TokenIds:
    """Load a SentencePiece model whose own numbers are the network's ids."""
    processor = sentencepiece.SentencePieceProcessor(model_proto=path.read_bytes())
    start_mark = processor.bos_id()
    end_mark = processor.eos_id()

    def token_ids(text: str) -> list[int]:
        return [start_mark, *processor.encode(text)[: MAX_TOKENS - 2], end_mark]

    return token_ids


def multilingual_tokenizer(path: Path) -> TokenIds:
    """Load XLM-R's SentencePiece model. `tokenizers` would need 276 MB more for it."""
    piece_numbers = sentencepiece_tokenizer(path)
    return lambda text: [multilingual_id(number) for number in piece_numbers(text)]


def multilingual_id(piece_number: int) -> int:
    return _MULTILINGUAL_SPECIAL_IDS.get(piece_number, piece_number + 1)


def english_tokenizer(path: Path) -> TokenIds:
    """Load BERT's WordPiece tokenizer."""
    import tokenizers  # not at the top, since `light` would pay for it in memory

    tokenizer = tokenizers.Tokenizer.from_buffer(path.read_bytes())
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    return lambda text: list(tokenizer.encode(text).ids)


TOKENIZERS = {
    KOREAN_PIECES_FILE: sentencepiece_tokenizer,
    SENTENCEPIECE_FILE: multilingual_tokenizer,
    WORDPIECE_FILE: english_tokenizer,
}
"""What loads each tokenizer, by the name of its file."""
