"""The sizes of a training run. The defaults made the bundled weights."""

from dataclasses import dataclass

from s2v.errors import InputError
from s2v.models.transformer.published import Published

MPNET = Published(
    repository="sentence-transformers/paraphrase-multilingual-mpnet-base-v2",
    revision="4328cf26390c98c5e3c738b4460a05b95f4911f5",
)
_MAX_LAYERS = 12
"""The multilingual MiniLM, which the Korean network starts from, has no more."""


@dataclass(frozen=True)
class Recipe:
    """Each field is also an option of `python -m s2v.training`, but for the teacher."""

    seed: int = 0
    pieces: int = 12_000
    """Kept of the multilingual vocabulary for the Korean network."""
    whole_words: int = 14_500
    """Added to those."""
    layers: int = 4
    english_steps: int = 400
    teacher_steps: int = 850
    korean_steps: int = 6000
    word2vec_epochs: int = 6
    words_steps: int = 800
    teacher: Published = MPNET
    """A multilingual model with XLM-R's vocabulary."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            least = 0 if name == "seed" else 1
            if isinstance(value, int) and value < least:
                raise InputError(f"{name} must be {least} or more, not {value}.")
        if self.layers > _MAX_LAYERS:
            raise InputError(f"layers must be {_MAX_LAYERS} or fewer, not {self.layers}.")
