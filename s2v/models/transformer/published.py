"""The published transformers that s2v runs in int8, each pinned to one revision."""

from collections.abc import Mapping
from dataclasses import dataclass, field

CONFIG_FILE = "config.json"
CHECKPOINT_FILE = "model.safetensors"
SENTENCEPIECE_FILE = "sentencepiece.bpe.model"
WORDPIECE_FILE = "tokenizer.json"


@dataclass(frozen=True)
class Published:
    """A model on the Hugging Face hub."""

    repository: str
    revision: str


@dataclass(frozen=True)
class Download(Published):
    """A published BERT, and what it takes to fetch and check it."""

    megabytes: int
    tokenizer_file: str
    sha256: Mapping[str, str] = field(repr=False)
    """Of each file that is needed, by name."""

    @property
    def folder_name(self) -> str:
        """Its folder in the cache, once it is converted."""
        return f"minilm-{self.revision[:8]}-int8-v2"


ENGLISH = Download(
    repository="sentence-transformers/all-MiniLM-L6-v2",
    revision="1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    megabytes=91,
    tokenizer_file=WORDPIECE_FILE,
    sha256={
        CONFIG_FILE: "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
        WORDPIECE_FILE: "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
        CHECKPOINT_FILE: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    },
)

MULTILINGUAL = Download(
    repository="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    megabytes=480,
    tokenizer_file=SENTENCEPIECE_FILE,
    sha256={
        CONFIG_FILE: "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e",
        SENTENCEPIECE_FILE: "cfc8146abe2a0488e9e2a0c56de7952f7c11ab059eca145a0a727afce0db2865",
        CHECKPOINT_FILE: "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
    },
)
