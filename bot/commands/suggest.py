"""`s2v suggest`"""

import argparse
from pathlib import Path

import numpy as np

from s2v.answers.decision import CANDIDATES, LEAST_SCORE, Candidate, decide
from s2v.files.faq_table import read_answered
from s2v_bot.commands.options import Commands, add_model, one_model, typed
from s2v_bot.commands.terminal import one_line, printable, show, show_json


def add_to(commands: Commands) -> None:
    suggest = commands.add_parser("suggest", help="answer from a file of questions and answers")
    suggest.add_argument("text", type=typed, help="the question")
    suggest.add_argument(
        "--from",
        dest="file",
        metavar="FILE",
        type=Path,
        required=True,
        help="CSV, TSV or JSON Lines",
    )
    suggest.add_argument("--columns", nargs=2, metavar=("QUESTION", "ANSWER"), type=typed)
    suggest.add_argument(
        "--post", action="store_true", help="take the text as a question whatever its form"
    )
    add_model(suggest)
    suggest.add_argument("--json", action="store_true", help="print an array of one or none")
    suggest.set_defaults(command=_suggest)


def _suggest(options: argparse.Namespace) -> None:
    pairs = list(dict.fromkeys(read_answered(options.file, options.columns).pairs))
    model, answer_ids = one_model(options), {answer: id for id, (_, answer) in enumerate(pairs)}
    vectors = model.encode(question for question, _ in pairs)
    scores = np.minimum(vectors @ model.get_vector(options.text), 1)
    candidates = [
        Candidate(answer_ids[pairs[row][1]], pairs[row][0], float(scores[row]), vectors[row])
        for row in np.argsort(-scores, kind="stable")[:CANDIDATES].tolist()
        if scores[row] >= LEAST_SCORE
    ]
    chosen = decide(options.text, candidates, is_post=options.post)[:1]
    found = [(pairs[best.answer_id][1], best.question, round(best.score, 4)) for best in chosen]
    if options.json:
        show_json([{"text": a, "answer": a, "question": q, "score": s} for a, q, s in found])
        return
    for answer, question, score in found:
        show(f"{printable(answer)}\n\n{score:.2f}  {one_line(question)}")
    if not found:
        show("No suggestion.")
