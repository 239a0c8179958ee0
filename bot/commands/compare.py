"""`s2v compare` and `s2v words`"""

import argparse
from dataclasses import asdict

from s2v.analysis.comparison import compare, nearest_words
from s2v_bot.commands.options import Commands, add_model, models, one_model, positive, typed
from s2v_bot.commands.terminal import one_line, show, show_json


def add_to(commands: Commands) -> None:
    pair = commands.add_parser("compare", help="score two texts, and show why")
    pair.add_argument("a", metavar="A", type=typed)
    pair.add_argument("b", metavar="B", type=typed)
    add_model(pair, several=True)
    pair.add_argument("--json", action="store_true", help="print an object for each model")
    pair.set_defaults(command=_compare)

    words = commands.add_parser("words", help="list the nearest words")
    words.add_argument("plus", metavar="WORD", type=typed, nargs="+")
    words.add_argument(
        "--minus", metavar="WORD", type=typed, nargs="+", action="extend", default=[]
    )
    words.add_argument("--top", metavar="N", type=positive, default=10, help="default: 10")
    add_model(words)
    words.add_argument("--json", action="store_true", help="print the words as a JSON array")
    words.set_defaults(command=_words)


def _compare(options: argparse.Namespace) -> None:
    loaded = models(options, ["default"])
    found = {name: compare(model, options.a, options.b) for name, model in loaded.items()}
    if options.json:
        show_json([{"model": name} | asdict(each) for name, each in found.items()])
        return
    for name, each in found.items():
        shares = " + ".join(f"{part} {share:.2f}" for part, share in each.parts.items())
        show(f"{each.score:.2f}  {name}: {shares if len(each.parts) > 1 else each.method}")
        if each.unread:
            show(f"      It knows no word of {' or '.join(map(str.upper, each.unread))}.")
        else:
            show(f"      matched: {one_line(', '.join(map(str, each.matched))) or 'no words'}")


def _words(options: argparse.Namespace) -> None:
    # Both built-in models have the same words, and light needs no download.
    found = nearest_words(one_model(options, "light"), options.plus, options.minus, options.top)
    if options.json:
        show_json([{"text": word, "score": round(score, 4)} for word, score in found])
        return
    for word, score in found:
        show(f"{score:.2f}  {one_line(word)}")
