"""`s2v compare` and `s2v words`: show how a model sees two texts, or a word."""

import argparse
from dataclasses import asdict

from s2v.analysis.comparison import Comparison, compare, nearest_words
from s2v_bot.commands.options import Commands, add_model, all_models, one_model, positive, typed
from s2v_bot.commands.terminal import one_line, show, show_json


def add_to(commands: Commands) -> None:
    _add_compare(commands)
    _add_words(commands)


def _add_compare(commands: Commands) -> None:
    parser = commands.add_parser("compare", help="score two texts, and show why")
    parser.add_argument("a", metavar="A", type=typed)
    parser.add_argument("b", metavar="B", type=typed)
    add_model(parser, several=True)
    parser.add_argument("--json", action="store_true", help="print an object for each model")
    parser.set_defaults(command=_compare)


def _add_words(commands: Commands) -> None:
    parser = commands.add_parser("words", help="list the nearest words")
    parser.add_argument("plus", metavar="WORD", type=typed, nargs="+")
    parser.add_argument(
        "--minus", metavar="WORD", type=typed, nargs="+", action="extend", default=[]
    )
    parser.add_argument("--top", metavar="N", type=positive, default=10, help="default: 10")
    add_model(parser)
    parser.add_argument("--json", action="store_true", help="print the words as a JSON array")
    parser.set_defaults(command=_words)


def _compare(options: argparse.Namespace) -> None:
    models = all_models(options, ["default"])
    comparisons = {name: compare(model, options.a, options.b) for name, model in models.items()}
    if options.json:
        show_json([{"model": name, **asdict(result)} for name, result in comparisons.items()])
        return
    for name, comparison in comparisons.items():
        show(f"{comparison.score:.2f}  {name}: {_explain_score(comparison)}")
        show(f"      {_explain_words(comparison)}")


def _explain_score(comparison: Comparison) -> str:
    """Return each part's share of the score, or the method of a model that has one part."""
    if len(comparison.parts) > 1:
        return " + ".join(f"{part} {share:.2f}" for part, share in comparison.parts.items())
    return comparison.method


def _explain_words(comparison: Comparison) -> str:
    """Return the words that matched, or which text the model couldn't read."""
    if comparison.unread:
        sides = " or ".join(side.upper() for side in comparison.unread)
        return f"It knows no word of {sides}."
    matched = one_line(", ".join(str(pair) for pair in comparison.matched))
    return f"matched: {matched or 'no words'}"


def _words(options: argparse.Namespace) -> None:
    # Both built-in models have the same words, and light needs no download.
    model = one_model(options, "light")
    found = nearest_words(model, options.plus, options.minus, options.top)
    if options.json:
        show_json([{"text": word, "score": round(score, 4)} for word, score in found])
        return
    for word, score in found:
        show(f"{score:.2f}  {one_line(word)}")
