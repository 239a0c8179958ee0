"""Fit the scale of scores, and what a query's words add. Run it whenever the vectors change.

python -m s2v.training.fusion --data DIR
"""

import argparse
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, softmax

from s2v.models.blend.weights import BUNDLED
from s2v.models.sentence2vec import Sentence2Vec
from s2v.models.transformer.published import MULTILINGUAL
from s2v.models.vectors import Floats
from s2v.records.model_names import BUILT_IN
from s2v.records.search import MIN_SCORE
from s2v.search.corpus import Corpus
from s2v.search.fusion import FUSION_FILE, LENGTH_RATIOS, Curve, Fusion
from s2v.search.keywords.query import Evidence
from s2v.search.keywords.words import parts_of
from s2v.search.score_scale import OTHER_TRANSFORMERS, SCALES_FILE, ScoreScale
from s2v.training.data_sets import read_data_sets
from s2v.training.score_scales import fit_scale
from s2v.training.search_tasks import Task, make_tasks

_CANDIDATES = 20
"""A search keeps this many texts by cosine, and as many more by their words."""
_TEMPERATURE = 0.03
"""Scores that differ by about this much count as a close call."""
_CUT_WEIGHT = 0.1
"""How much falling on the wrong side of `min_score` counts, beside being ranked wrongly."""
_MOST_LIFT = 0.9
_POWERS = (1.0, 6.0)
_RARITY_SCALES = (0.1, 20.0)


class Searches(NamedTuple):
    """Each search's candidates, as a row."""

    cosines: Floats
    """On the common scale."""
    evidence: Evidence
    is_right: NDArray[np.bool_]
    is_answerable: NDArray[np.bool_]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds corpus/ and train/")
    parser.add_argument("--out", type=Path, default=BUNDLED, help="the folder to write to")
    options = parser.parse_args(arguments)
    data_sets = read_data_sets(options.data)
    models = {name: Sentence2Vec(name) for name in BUILT_IN}
    scales = {name: fit_scale(model, data_sets) for name, model in models.items()}
    scales[OTHER_TRANSFORMERS] = fit_scale(Sentence2Vec(MULTILINGUAL.repository), data_sets)
    _write(options.out / SCALES_FILE, {name: each._asdict() for name, each in scales.items()})

    tasks = make_tasks(data_sets)
    fitted = {}
    for name, model in models.items():
        fusion = fit_fusion(model, scales[name], tasks)
        fitted[name] = {"short": fusion.short._asdict(), "long": fusion.long._asdict()}
    _write(options.out / FUSION_FILE, fitted)


def _write(path: Path, fitted: Mapping[str, object]) -> None:
    path.write_text(json.dumps(fitted, indent=2) + "\n", encoding="utf-8")
    print(f"Wrote {path}")


def fit_fusion(model: Sentence2Vec, scale: ScoreScale, tasks: Sequence[Task]) -> Fusion:
    """Return the curves that best put right texts first and above the cut, and others below."""
    searches = run_searches(model, scale, tasks)
    return Fusion(
        short=_fit_curve(searches[True], is_short=True),
        long=_fit_curve(searches[False], is_short=False),
    )


def run_searches(
    model: Sentence2Vec, scale: ScoreScale, tasks: Sequence[Task]
) -> dict[bool, Searches]:
    """Return the tasks' candidates, by whether their query is short."""
    found: dict[bool, list[Searches]] = {True: [], False: []}
    for task in tasks:
        corpus = Corpus(task.stored, model)
        lexicon = corpus.lexicon
        languages = scale.languages_of(corpus.vectors)
        positions = np.array([row.position for row in corpus.rows])
        position_of = {corpus.texts[position]: position for position in positions}
        queries = [
            query for query in task.queries if all(map(position_of.__contains__, query.right))
        ]
        for query, vector in zip(queries, model.encode(q.text for q in queries), strict=True):
            if not (parts := parts_of(query.text)):
                continue
            keywords = lexicon.query(parts)
            cosines = scale.query(query.text, vector).scores(corpus.vectors, languages)
            evidence = keywords.evidence(lexicon.index, np.arange(len(positions)))
            is_right = np.isin(positions, [position_of[text] for text in query.right])
            rows = _candidates(cosines, evidence.coverage)[None]
            found[keywords.is_short].append(
                Searches(
                    cosines=cosines[rows],
                    evidence=Evidence._make(column[rows] for column in evidence),
                    is_right=is_right[rows],
                    is_answerable=np.array([bool(query.right)]),
                )
            )
    return {is_short: _joined(searches) for is_short, searches in found.items()}


def _candidates(cosines: Floats, coverage: Floats) -> NDArray[np.intp]:
    """Return the rows that could come first, whatever the curve."""
    by_cosine, rest = np.split(np.argsort(-cosines), [_CANDIDATES])
    by_words = rest[np.argsort(-(cosines + coverage)[rest])[:_CANDIDATES]]
    return np.concatenate([by_cosine, by_words])


def _joined(searches: Sequence[Searches]) -> Searches:
    cosines, evidence, is_right, is_answerable = zip(*searches, strict=True)
    return Searches(
        cosines=np.concatenate(cosines),
        evidence=Evidence._make(map(np.concatenate, zip(*evidence, strict=True))),
        is_right=np.concatenate(is_right),
        is_answerable=np.concatenate(is_answerable),
    )


def _fit_curve(searches: Searches, *, is_short: bool) -> Curve:
    def curve_of(values: NDArray[np.float64]) -> Curve:
        *full_lifts, power, rarity_scale = values.tolist()
        return Curve(full_lifts, power, rarity_scale)

    def loss(values: NDArray[np.float64]) -> float:
        curve = curve_of(values)
        boosts = Fusion(curve, curve).boosts(searches.evidence, is_short=is_short)
        return _loss(boosts.scores(searches.cosines), searches)

    start = [_MOST_LIFT / 2] * len(LENGTH_RATIOS) + [2.0, 2.0]
    bounds = [(0.0, _MOST_LIFT)] * len(LENGTH_RATIOS) + [_POWERS, _RARITY_SCALES]
    best = minimize(loss, start, method="L-BFGS-B", bounds=bounds, options={"eps": 1e-3})
    return curve_of(best.x.round(3))


def _loss(scores: Floats, searches: Searches) -> float:
    """Return a smooth count of mistakes. Each counts once, since some of the labels are wrong."""
    logits = (scores.astype(np.float64) - MIN_SCORE) / _TEMPERATURE
    answerable = logits[searches.is_answerable]
    is_right = searches.is_right[searches.is_answerable]
    is_first = (softmax(answerable, axis=1) * is_right).sum(axis=1)
    is_shown = (expit(answerable) * is_right).max(axis=1)
    is_quiet = expit(-logits[~searches.is_answerable].max(axis=1))
    return -float(is_first.mean() + _CUT_WEIGHT * (is_shown.mean() + is_quiet.mean()))


if __name__ == "__main__":
    main()
