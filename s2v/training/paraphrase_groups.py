"""Read labelled data as groups of sentences that mean the same, to tune word vectors on."""

from collections import defaultdict
from pathlib import Path

from s2v.analysis.evaluation import Records, read_records
from s2v.text.folding import fold
from s2v.text.tokens import Sentence, analyze

Groups = list[list[Sentence]]
"""One data set. Each group's sentences mean the same."""

_MIN_EQUIVALENT_SCORE = 3.8
"""Out of 5, on the STS benchmark's scale."""
_PAIR_KEYS = {"a", "b", "score"}


def read_groups(data: Path) -> list[Groups]:
    """Return a data set for each of DATA/train/*.jsonl, and one for any two in translation."""
    data_sets = []
    earlier_files: list[Records] = []
    for path in sorted(data.glob("train/*.jsonl")):
        records = read_records(path)
        pairs = [record for record in records if record.keys() >= _PAIR_KEYS]
        data_sets.append(_analyzed(_texts_by_label(records) + _equivalent_texts(pairs)))
        for earlier_pairs in earlier_files:
            if _are_translations(pairs, earlier_pairs):
                translations = [
                    [pair["b"], translated["b"]]
                    for pair, translated in zip(pairs, earlier_pairs, strict=True)
                ]
                data_sets.append(_analyzed(translations))
        earlier_files.append(pairs)
    return data_sets


def _texts_by_label(records: Records) -> list[list[str]]:
    by_label = defaultdict(list)
    for record in records:
        if "label" in record and "text" in record:
            by_label[record["label"]].append(record["text"])
    return list(by_label.values())


def _equivalent_texts(pairs: Records) -> list[list[str]]:
    return [[pair["a"], pair["b"]] for pair in pairs if pair["score"] >= _MIN_EQUIVALENT_SCORE]


def _are_translations(pairs: Records, other_pairs: Records) -> bool:
    """Say whether two files have the very same scores, as KorSTS and the STS benchmark do."""
    scores = [pair["score"] for pair in pairs]
    other_scores = [pair["score"] for pair in other_pairs]
    return bool(scores) and scores == other_scores


def _analyzed(text_groups: list[list[str]]) -> Groups:
    groups = []
    for texts in text_groups:
        sentences = [analyze(folded) for folded in map(fold, texts) if folded]
        if len(sentences) > 1:
            groups.append(sentences)
    return groups
