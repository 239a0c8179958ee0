"""`s2v evaluate`: score models on a labelled file."""

import argparse
from pathlib import Path

from s2v.files.labelled import read_labelled
from s2v_bot.commands.options import Commands, add_model, all_models, typed
from s2v_bot.commands.terminal import show, show_json

_MEASURE_BY_TASK = {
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
    # Imported here so that the other commands don't wait for scipy.stats.
    from s2v.analysis.evaluation import score_model

    task, records = read_labelled(options.file, options.columns)
    models = all_models(options, ["default"])
    scores = {name: score_model(model, name, task, records) for name, model in models.items()}
    if options.json:
        results = [
            {"model": name, "score": round(score, 2), "task": task, "rows": len(records)}
            for name, score in scores.items()
        ]
        show_json(results)
        return
    show(f"{_MEASURE_BY_TASK[task]}, out of 100, on {len(records):,} rows")
    for name, score in scores.items():
        show(f"{score:5.1f}  {name}")
