"""Score word vectors from `s2v train`: on their own corpus, on general text, and at the cut.

    python -m benchmarks.own_words --data DIR [--json]

The vectors are trained on the texts of the news headlines, and on 4,000 comments. The figure for
the headlines is the share of each one's ten nearest others that have its topic.
"""

import argparse
import random
import tempfile
from pathlib import Path

import numpy as np
from gensim.models import Word2Vec

from benchmarks.lines import read_source
from benchmarks.measuring import show
from benchmarks.quality import on_the_common_scale
from s2v import Sentence2Vec
from s2v.analysis.evaluation import by_vectors, pair_scores, read_records, score_pairs
from s2v.models.classic.tokenizers import TOKENIZERS
from s2v.records.model_names import BUILT_IN
from s2v.records.search import MIN_SCORE
from s2v.training.train_word2vec import train

COMMENTS = 4000
WORD2VEC_LINES = 80_000
UNRELATED_LINES = 500
SAME_MEANING_RATING = 4


def neighbours_on_topic(model, headlines):
    """Return the percentage of each text's ten nearest others that share its label."""
    labels = np.array([record["label"] for record in headlines])
    vectors = model.encode(record["text"] for record in headlines)
    scores = vectors @ vectors.T
    np.fill_diagonal(scores, -1)
    nearest = np.argpartition(-scores, 10)[:, :10]
    return round(100 * float(np.mean(labels[nearest] == labels[:, None])), 1)


def trained_alone(headlines, scratch):
    """Score each kind and recipe as a model of its own."""
    report = {}
    texts = [record["text"] for record in headlines]
    for kind in ("word2vec", "doc2vec"):
        for recipe in ("default", "plain"):
            folder = scratch / f"{kind}-{recipe}"
            train(texts, folder, kind, recipe, {"workers": 1})
            model = Sentence2Vec(folder)
            report[f"{kind}, {recipe} recipe"] = neighbours_on_topic(model, headlines)
    return report


def added_to_built_in_models(data, headlines, scratch):
    """Score the built-in models with each corpus's words, on the headlines and on general text."""
    corpora = {
        "headlines": [record["text"] for record in headlines],
        "comments": random.Random(0).sample(read_source(data, "beep"), COMMENTS),
    }
    folders = {"bundled": None}
    for corpus, texts in corpora.items():
        folders[corpus] = scratch / corpus
        train(texts, folders[corpus], "word2vec", "default", {"workers": 1})
    report = {}
    for name in BUILT_IN:
        for corpus, folder in folders.items():
            model = Sentence2Vec(name, words=folder)
            report[f"{name}, {corpus} words: headlines"] = neighbours_on_topic(model, headlines)
            for pairs in ("korsts", "stsb"):
                records = read_records(data / "dev" / f"pairs-{pairs}.jsonl")
                score = score_pairs(by_vectors(model.encode), records)
                report[f"{name}, {corpus} words: {pairs}"] = round(score, 1)
    return report


def word2vec_file_at_the_cut(data, source, tokens, pairs, scratch):
    """Return the percentages of pairs that reach `min_score`, as cosines and as scores."""
    lines = random.Random(0).sample(read_source(data, source), WORD2VEC_LINES)
    trained = Word2Vec([TOKENIZERS[tokens](line) for line in lines], sg=1, workers=1)
    path = scratch / f"{source}.bin"
    trained.wv.save_word2vec_format(str(path), binary=True)
    model = Sentence2Vec(path, tokens=tokens)
    queries = lines[:UNRELATED_LINES]
    unrelated = lines[-UNRELATED_LINES:]
    records = read_records(data / "dev" / f"pairs-{pairs}.jsonl")
    alike = [record for record in records if record["score"] >= SAME_MEANING_RATING]
    report = {}
    methods = {"cosine": by_vectors(model.encode), "score": on_the_common_scale(model)}
    for method, compare in methods.items():
        report[f"{source}, {method}: % of random lines"] = passing(compare(queries, unrelated))
        report[f"{source}, {method}: % rated 4 to 5"] = passing(pair_scores(compare, alike))
    return report


def passing(scores):
    return round(100 * float(np.mean(scores >= MIN_SCORE)), 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    data = options.data
    headlines = read_records(data / "dev" / "topics-news.jsonl")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        report = added_to_built_in_models(data, headlines, scratch)
        report |= trained_alone(headlines, scratch)
        report |= word2vec_file_at_the_cut(data, "nsmc", "morphemes", "korsts", scratch)
        report |= word2vec_file_at_the_cut(data, "ubuntu-irc", "nltk", "stsb", scratch)
    show(report, options.json)


if __name__ == "__main__":
    main()
