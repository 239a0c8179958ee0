"""Read the training data that a TOML file declares."""

import csv
import gzip
import json
import random
import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from pydantic import BaseModel, NonNegativeFloat, NonNegativeInt, TypeAdapter

from s2v.errors import InputError

DECLARATIONS = Path(__file__).with_name("data.toml")

Record = dict[str, Any]


class Language(StrEnum):
    KOREAN = "korean"
    ENGLISH = "english"


class Kind(StrEnum):
    """What a set's records say about their texts."""

    TEXTS = "texts"
    RATED = "rated"
    GROUPS = "groups"
    GISTS = "gists"
    ENTAILMENT = "entailment"
    TRANSLATIONS = "translations"
    REWORDINGS = "rewordings"
    GLOSSARY = "glossary"
    ACTS = "acts"
    LINKS = "links"
    CHAT = "chat"
    REPEATS = "repeats"
    POSTS = "posts"


_TEXT_KEYS = {
    Kind.TEXTS: ["text"],
    Kind.RATED: ["a", "b"],
    Kind.GROUPS: ["text"],
    Kind.GISTS: ["a", "b"],
    Kind.ENTAILMENT: ["a", "b"],
    Kind.TRANSLATIONS: ["a"],
    Kind.REWORDINGS: ["formal", "casual", "keywords", "answer", "near_miss"],
    Kind.GLOSSARY: ["korean"],
    Kind.ACTS: ["text"],
    Kind.LINKS: ["text"],
    Kind.CHAT: ["text"],
    Kind.POSTS: ["text"],
    Kind.REPEATS: ["known", "answer", "close", "loose", "swapped", "related", "remark", "notice"],
}
"""The keys whose texts are in the set's own language."""
_OTHER_KEYS = {
    Kind.RATED: ["score"],
    Kind.GROUPS: ["label"],
    Kind.ENTAILMENT: ["label"],
    Kind.TRANSLATIONS: ["b"],
    Kind.REWORDINGS: ["english"],
    Kind.GLOSSARY: ["english"],
    Kind.ACTS: ["label"],
    Kind.POSTS: ["label"],
    Kind.LINKS: ["log", "line", "time", "author"],
    Kind.CHAT: ["gap_s", "author", "parent", "act"],
}


class Declaration(BaseModel, extra="forbid", frozen=True):
    """One table of the TOML file."""

    file: Path
    kind: Kind
    language: Language
    in_package: bool = False
    """Whether the file is in this package, and not in the data folder."""
    weight: NonNegativeFloat = 0
    """How often a network learns from the set's labels, beside the others of its language."""
    imitated_texts: NonNegativeInt = 0
    """For at most this many of its texts, the Korean network imitates its teacher."""
    rating: NonNegativeFloat = 4
    """How alike a group's texts are, out of 5. On the STS scale, 4 is "mostly equivalent"."""
    has_nicknames: bool = False
    translation_of: str | None = None
    """The English set that this one translates, row for row."""


@dataclass(frozen=True)
class DataSet:
    """A declared file, and its records."""

    name: str
    declared: Declaration
    records: list[Record]

    def texts(self) -> list[str]:
        """Return the distinct texts in the set's own language, in order."""
        if self.declared.kind == Kind.GLOSSARY:
            texts = [term for record in self.records for term in synonyms_in(record)]
        else:
            keys = _TEXT_KEYS[self.declared.kind]
            texts = [record[key] for record in self.records for key in keys]
        return list(dict.fromkeys(texts))

    def imitated_texts(self) -> list[str]:
        """Return the declared number of texts, the same ones every time."""
        texts = self.texts()
        count = min(len(texts), self.declared.imitated_texts)
        return random.Random(0).sample(texts, count)


DataSets = dict[str, DataSet]


def of_kind(data_sets: DataSets, kind: Kind) -> list[DataSet]:
    return [each for each in data_sets.values() if each.declared.kind == kind]


def synonyms_in(entry: Record) -> list[str]:
    """Return the Korean ways to say one entry of a glossary."""
    return [term.strip() for term in entry["korean"].split("|")]


def read_data_sets(
    data: Path, declarations: Path = DECLARATIONS, without: Collection[str] = ()
) -> DataSets:
    """Return every declared set by name, except those named in `without`."""
    declared_sets = _read_declarations(declarations)
    unknown = sorted(set(without) - declared_sets.keys())
    if unknown:
        raise InputError(f"{declarations} declares no set named {unknown[0]}.")
    data_sets = {}
    for name, declared in declared_sets.items():
        if name not in without:
            folder = DECLARATIONS.parent if declared.in_package else data
            records = _read_records(folder / declared.file, declared.kind)
            data_sets[name] = DataSet(name, declared, records)
    return data_sets


def _read_declarations(path: Path) -> dict[str, Declaration]:
    try:
        tables = tomllib.loads(path.read_text("utf-8-sig"))
        declared_sets = TypeAdapter(dict[str, Declaration]).validate_python(tables)
    except (OSError, ValueError) as error:
        raise InputError(f"{path} can't be read as a list of data sets: {error}") from error
    for name, declared in declared_sets.items():
        if declared.weight and declared.kind in (Kind.TEXTS, Kind.TRANSLATIONS):
            raise InputError(f"{name} has a weight, and no labels to learn from.")
        if original := declared.translation_of:
            if original not in declared_sets:
                raise InputError(f"{name} translates {original}, which is not declared.")
            if {declared.kind, declared_sets[original].kind} != {Kind.RATED}:
                raise InputError(f"{name} translates {original}, so both must be rated.")
    return declared_sets


def _read_records(path: Path, kind: Kind) -> list[Record]:
    try:
        records = _parse(path)
    except (OSError, EOFError, ValueError) as error:
        raise InputError(f"{path} can't be read: {error}") from error
    if not records:
        raise InputError(f"{path} is empty.")
    keys = _TEXT_KEYS[kind] + _OTHER_KEYS.get(kind, [])
    for number, record in enumerate(records, start=1):
        missing = [key for key in keys if not isinstance(record, dict) or record.get(key) is None]
        if missing:
            raise InputError(f'Record {number} of {path} has no "{missing[0]}".')
    return records


def _parse(path: Path) -> list[Record]:
    """Read JSON Lines, a table with tabs, or a text a line. Any of them may be gzipped."""
    content = path.read_bytes()
    if path.suffix == ".gz":
        content = gzip.decompress(content)
    lines = [line for line in content.decode("utf-8-sig").split("\n") if line.strip()]
    if ".jsonl" in path.suffixes:
        return [json.loads(line) for line in lines]
    if ".tsv" in path.suffixes:
        return list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))
    return [{"text": line} for line in lines]
