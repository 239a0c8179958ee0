"""Count how common each keyword term is in public text.

python -m s2v.training.term_shares --data DIR
"""

import argparse
import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import median_low

import numpy as np

from s2v.models.blend.weights import BUNDLED
from s2v.search.keywords.public_shares import RARITY_STEPS, TERMS_FILE, UNKNOWN_SHARE
from s2v.text.terms import TERM, terms_of
from s2v.training.data_sets import DataSets, read_data_sets

_TEXTS_A_SOURCE = 40_000
_FEWEST_SOURCES = 2
"""A term that only one source has is that source's jargon, or someone's nickname."""


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds corpus/ and train/")
    parser.add_argument("--out", type=Path, default=BUNDLED, help="the folder to write to")
    options = parser.parse_args(arguments)
    korean, english = _sources(read_data_sets(options.data))
    shares = typical_shares(korean)
    for term, share in typical_shares(english).items():
        shares[term] = max(share, shares.get(term, 0))
    terms = sorted(shares)
    rarities = np.floor(-np.log([shares[term] for term in terms]) * RARITY_STEPS)
    np.savez_compressed(
        options.out / TERMS_FILE, terms=np.array(terms, TERM), rarities=rarities.astype(np.uint8)
    )
    print(f"Wrote {len(terms):,} terms to {options.out / TERMS_FILE}")


def typical_shares(sources: Sequence[Sequence[str]]) -> dict[int, float]:
    """Return each term's median share among the sources, so that no one subject sets it."""
    shares_by_source = []
    for texts in sources:
        sample = random.Random(0).sample(texts, min(len(texts), _TEXTS_A_SOURCE))
        counts = Counter[int]()
        for text in sample:
            counts.update(np.frombuffer(terms_of(text), TERM).tolist())
        shares_by_source.append({term: count / len(sample) for term, count in counts.items()})
    source_counts = Counter(term for shares in shares_by_source for term in shares)
    return {
        term: max(
            median_low(shares.get(term, 0) for shares in shares_by_source),
            2 * UNKNOWN_SHARE,
        )
        for term, source_count in source_counts.items()
        if source_count >= _FEWEST_SOURCES
    }


def _sources(data_sets: DataSets) -> tuple[list[list[str]], list[list[str]]]:
    """Return the Korean sources and the English ones."""

    def lines(name: str) -> list[str]:
        return [row["text"] for row in data_sets[name].records]

    def column(name: str, key: str) -> list[str]:
        return list(dict.fromkeys(row[key] for row in data_sets[name].records))

    korean = [
        lines("nsmc"),
        lines("kote"),
        lines("beep"),
        column("groups-qpair", "text"),
        column("groups-stylekqc", "text"),
        column("nli-klue", "a"),
    ]
    english = [
        lines("ubuntu-irc"),
        column("groups-stylekqc-en", "text"),
        column("pairs-stsb", "a"),
        column("intents-hwu64", "text"),
        column("translations-tatoeba", "b"),
        column("translations-ntrex", "b"),
    ]
    return korean, english


if __name__ == "__main__":
    main()
