"""`s2v evaluate`"""

import argparse
from pathlib import Path

from s2v.files.labelled import read_labelled
from s2v_bot.commands.options import Commands, add_model, models, typed
from s2v_bot.commands.terminal import show, show_json

_FIGURES = {
    "pairs": "Spearman correlation with the scores",
    "search": "Queries whose best match has their label",
    "suggest": "Answerable queries answered at 95% precision",
}


def add_to(commands: Commands) -> None:
    evaluate = commands.add_parser("evaluate", help="score models on your own labelled pairs")
    evaluate.add_argument("file", metavar="FILE", type=Path, help="with a, b and score")
    evaluate.add_argument(
        "--columns", nargs=3, metavar=("A", "B", "SCORE"), type=typed, help="if named otherwise"
    )
    add_model(evaluate, several=True)
    evaluate.add_argument("--json", action="store_true", help="print an object for each model")
    evaluate.set_defaults(command=_evaluate)


def _evaluate(options: argparse.Namespace) -> None:
    from s2v.analysis.evaluation import SCORERS, by_vectors

    kind, records = read_labelled(options.file, options.columns)
    scores = {
        name: SCORERS[kind](by_vectors(model.encode), records)
        for name, model in models(options, ["default"]).items()
    }
    if options.json:
        about = {"task": kind, "rows": len(records)}
        show_json([{"model": name, "score": round(x, 2), **about} for name, x in scores.items()])
        return
    show(f"{_FIGURES[kind]}, out of 100, on {len(records):,} rows")
    for name, score in scores.items():
        show(f"{score:5.1f}  {name}")
