"""Score s2v on DATA/dev beside its peers, and with each part of the blend removed in turn.

python -m benchmarks.quality --data DIR [--model NAME] [--no-peers] [--json]
"""

import argparse
import importlib.util
import json
import random
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks import peers
from benchmarks.lines import read_source
from benchmarks.retyping import carelessly, retyped, with_log
from benchmarks.suggestions import rows_of
from s2v import Sentence2Vec
from s2v.analysis import evaluation
from s2v.models.transformer.int8 import Int8Transformer
from s2v.models.transformer.pytorch import PyTorchTransformer
from s2v.records.model_names import BUILT_IN
from s2v.records.search import MIN_SCORE
from s2v.search.score_scale import scale_for

IN_THE_MEAN = ["pairs-korsts", "pairs-stsb", "search-parakqc", "search-qpair", "search-banking"]
SUGGEST = ["suggest-parakqc", "suggest-clinc"]
MORE = ["pairs-klue", "search-korquad"]
RATINGS = {"0 to 1": (0, 1), "1 to 2.5": (1.01, 2.5), "2.5 to 4": (2.51, 3.99), "4 to 5": (4, 5)}
LONG_MESSAGES = 150


def blends(name, model):
    """Return the whole model, then the model without each part."""
    blend = model.encoder
    for part in vars(blend.meaning).values() if blend.meaning else []:
        if isinstance(part, Int8Transformer | PyTorchTransformer):
            part.encode = peers.remembering(part.encode)
    fields = {"words": "words", "spelling": "spelling", "transformer": "meaning"}
    found = {name: blend}
    for part in blend.widths:
        found[f"{name} without {part}"] = replace(blend, **{fields[part]: None})
    return found


def tasks(compare, sets):
    """Return the score on each set, and the mean of those that count towards it."""

    def score(name):
        return evaluation.SCORERS[name.partition("-")[0]](compare, sets[name])

    found = {name: score(name) for name in IN_THE_MEAN}
    return found | {"mean": mean(found.values())} | {name: score(name) for name in SUGGEST + MORE}


def on_the_common_scale(model):
    """Score as a search does before keywords count, so that one cut serves both languages."""
    scale = scale_for(model)

    def compare(queries, stored):
        stored_vectors = model.encode(stored)
        languages = scale.languages_of(stored_vectors)
        rows = []
        for query, vector in zip(queries, model.encode(queries), strict=True):
            rows.append(scale.query(query, vector).scores(stored_vectors, languages))
        return np.array(rows)

    return compare


def hobby_chat(compare):
    """Score model-written chat on subjects that no training row is about."""
    rows = rows_of("hobbies")

    def scores(query_column, *stored_columns):
        stored = [row[column] for column in stored_columns for row in rows]
        return compare([row[query_column] for row in rows], stored)

    def first_is_right(scores):
        return 100 * np.mean(scores.argmax(axis=1) == np.arange(len(rows)))

    return {
        "casual finds formal": first_is_right(scores("casual", "formal")),
        "among near misses": first_is_right(scores("casual", "formal", "near_miss")),
        "keywords find casual": first_is_right(scores("keywords", "casual")),
        "casual finds its answer": first_is_right(scores("casual", "answer")),
        "English finds casual": first_is_right(scores("english", "casual")),
    }


def across_languages(compare, sets):
    """Score Korean against English, which works because KorSTS translates STSb row for row."""
    rows = list(zip(sets["pairs-korsts"], sets["pairs-stsb"], strict=True))
    mixed = [ko | {"b": en["b"]} for ko, en in rows] + [en | {"b": ko["b"]} for ko, en in rows]
    translations = {en["a"]: ko["a"] for ko, en in rows}
    scores = compare(list(translations.values()), list(translations))
    right = np.arange(len(translations))
    return {
        "mixed pairs": evaluation.score_pairs(compare, mixed),
        "Korean finds English": 100 * np.mean(scores.argmax(axis=1) == right),
        "English finds Korean": 100 * np.mean(scores.argmax(axis=0) == right),
    }


def like_discord(compare, sets):
    """Score searches with careless typing, and for texts that are buried in a pasted log."""
    found = {}
    for name in ("search-parakqc", "search-banking"):
        careless = retyped(sets[name], "query", carelessly)
        found[f"{name.removeprefix('search-')} typed carelessly"] = evaluation.score_search(
            compare, careless
        )
    for name in ("search-parakqc", "search-banking"):
        # One stored text of each label is buried in a log. The others stay short, and compete.
        stored = {r["label"]: r for r in sets[name] if r["role"] == "stored"}
        buried = list(stored)[::2][:LONG_MESSAGES]
        rng = random.Random(0)
        queries = [r for r in sets[name] if r["role"] == "query" and r["label"] in buried]
        long = stored | {
            label: stored[label] | {"text": with_log(stored[label]["text"], rng)}
            for label in buried
        }
        for form, texts in [("bare", stored), ("in a log", long)]:
            records = [*texts.values(), *queries]
            found[f"{name.removeprefix('search-')} {form}"] = evaluation.score_search(
                compare, records
            )
    return found


def the_cut(compare, sets, unrelated):
    """Show what the minimum score of a search keeps, of related texts and of unrelated ones."""
    found = {}
    for language, name in [("Korean", "pairs-korsts"), ("English", "pairs-stsb")]:
        scores = evaluation.pair_scores(compare, sets[name])
        ratings = np.array([record["score"] for record in sets[name]])
        rated = {}
        for band, (lowest, highest) in RATINGS.items():
            rated[band] = scores[(ratings >= lowest) & (ratings <= highest)]
            found[f"{language} score x100, rated {band}"] = 100 * rated[band].mean()
        for band in ("4 to 5", "0 to 1"):
            found[f"{language} % kept, rated {band}"] = 100 * np.mean(rated[band] >= MIN_SCORE)
        lines = unrelated[language]
        kept = compare(lines[:1000], lines[1000:]) >= MIN_SCORE
        found[f"{language} % kept, random lines"] = 100 * kept.mean()
    across = compare(unrelated["Korean"][:1000], unrelated["English"][:1000]) >= MIN_SCORE
    found["% kept, random lines across languages"] = 100 * across.mean()
    korean = [record["a"] for record in sets["pairs-korsts"]]
    english = [record["a"] for record in sets["pairs-stsb"]]
    found["% kept, translations"] = 100 * np.mean(compare(korean, english).diagonal() >= MIN_SCORE)
    return found


def read_peers(data):
    """Return the peers that are installed, by name."""
    found = {"plain Word2Vec": peers.plain_word2vec(data)}
    loaders = [("BM25 over morphemes", "bm25s", lambda: peers.bm25)]
    for name, published in peers.TRANSFORMERS.items():
        load = partial(peers.sentence_transformers, published)
        loaders.append((name, "sentence_transformers", load))
    for name, package, load in loaders:
        if importlib.util.find_spec(package):
            found[name] = load()
        else:
            print(f'Left out {name}, which needs: pip install ".[benchmarks]"', file=sys.stderr)
    return found


def print_table(title, rows):
    columns = list(next(iter(rows.values())))
    width = max(map(len, [title, *rows]))
    print(f"\n{title:{width}}  " + "  ".join(f"{column:>6}" for column in columns))
    for name, row in rows.items():
        print(f"{name:{width}}  " + "  ".join(f"{row[c]:{max(len(c), 6)}.2f}" for c in columns))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", action="append", help="repeat for several; default: both")
    parser.add_argument("--no-peers", action="store_true", help="they take most of the time")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    names = options.model or BUILT_IN
    dev = options.data / "dev"
    sets = {name: evaluation.read_records(dev / f"{name}.jsonl") for name in IN_THE_MEAN + SUGGEST}
    for name in MORE:
        sets[name] = evaluation.read_records(options.data / "dev-more" / f"{name}.jsonl")
    unrelated = {
        language: random.Random(0).sample(read_source(options.data, source), 2000)
        for language, source in [("Korean", "kote"), ("English", "ubuntu-irc")]
    }
    ours = {}
    models = {name: Sentence2Vec(name) for name in names}
    for name, model in models.items():
        for title, blend in blends(name, model).items():
            ours[title] = evaluation.by_vectors(blend.encode)
    others = {} if options.no_peers else read_peers(options.data)
    whole = {name: ours[name] for name in names} | others
    cosines = {name: compare for name, compare in whole.items() if compare is not peers.bm25}
    cosines |= {name: on_the_common_scale(model) for name, model in models.items()}
    report = {
        "Tasks": {name: tasks(compare, sets) for name, compare in (whole | ours).items()},
        "Across languages": {name: across_languages(each, sets) for name, each in whole.items()},
        "Like Discord": {name: like_discord(each, sets) for name, each in whole.items()},
        "Hobby chat": {name: hobby_chat(each) for name, each in whole.items()},
        "The cut": {name: the_cut(each, sets, unrelated) for name, each in cosines.items()},
    }
    if options.json:
        print(json.dumps(report, indent=2, default=float))
        return
    cut = report.pop("The cut")
    report["The cut"] = {row: {name: cut[name][row] for name in cut} for row in cut[names[0]]}
    for title, rows in report.items():
        print_table(title, rows)


if __name__ == "__main__":
    main()
