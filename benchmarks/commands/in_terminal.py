"""The scenes on the command line. Each command is timed as a process, from start to finish.

`whiten` needs the sentence-transformers extra, and `copy-store` an installed PostgreSQL, of which
it starts a server of its own.
"""

import json
import re
import sys
from importlib.util import find_spec

from benchmarks.commands.job import Stopwatch
from tests import postgres

_TRANSFORMER = "sentence-transformers/all-MiniLM-L6-v2"


class Terminal:
    """Runs one checkout's `s2v`, and checks what it prints."""

    def __init__(self, checkout, job):
        self.job = job
        self.stopwatch = Stopwatch()
        self.rows = job.inputs / "rows.csv"
        self.model = ["--model", job.model]
        self._checkout = checkout

    def s2v(self, command, *arguments, expect, variant=""):
        """Time a command, whose output must match the pattern `expect`."""
        name = f"s2v {command} {variant}".strip()
        timing, printed = self._checkout.run_s2v(command, *arguments)
        if not re.search(expect, printed):
            raise SystemExit(f"{name} printed nothing like {expect!r}:\n{printed}")
        self.stopwatch.add(name, timing)


def starting(terminal):
    terminal.s2v("--help", expect="usage")


def searching(terminal):
    query = max(terminal.job.read("rows")[:10], key=len)[:40]
    options = ["--from", terminal.rows, *terminal.model, "--json"]
    terminal.s2v("search", *options, "--", query, expect='"score"')


def suggesting(terminal):
    question = terminal.job.read("queries")[0]
    options = ["--from", terminal.job.inputs / "answers.csv", *terminal.model, "--post", "--json"]
    terminal.s2v("suggest", question, *options, expect='"answer"')


def comparing(terminal):
    first, second, *_ = terminal.job.read("queries")
    terminal.s2v("compare", first, second, *terminal.model, "--json", expect='"score"')
    terminal.s2v("words", "영화", *terminal.model, expect=r"\d")


def filtering(terminal):
    examples = terminal.job.inputs / "examples.txt"
    options = [terminal.rows, "--like", examples, "--top", 100, *terminal.model, "--json"]
    terminal.s2v("filter", *options, expect='"score"')
    terminal.s2v("filter", *options, "--no-learn", expect='"score"', variant="--no-learn")


def grouping(terminal):
    terminal.s2v("groups", terminal.rows, *terminal.model, "--json", expect=r"^\[")


def training(terminal):
    folder = terminal.job.outputs / "trained"
    terminal.s2v("train", terminal.rows, "--out", folder, expect=re.escape(folder.name))


def converting(terminal):
    from gensim.models import Word2Vec  # slow to import, and no other scene needs it

    pickled = terminal.job.outputs / "word2vec.pickle"
    sentences = [row.split() for row in terminal.job.read("rows")]
    Word2Vec(sentences, min_count=1, epochs=1, workers=1).save(str(pickled))
    folder = terminal.job.outputs / "converted"
    terminal.s2v("convert", pickled, "--out", folder, expect="Converted [1-9]")


def whitening(terminal):
    if not find_spec("sentence_transformers"):
        print("Left out: s2v whiten, without its extra.", file=sys.stderr)
        return
    options = ["--model", _TRANSFORMER, "--out", terminal.job.outputs / "whitened"]
    terminal.s2v("whiten", terminal.rows, *options, expect="Fitted on [1-9]")


def evaluating(terminal):
    pairs = terminal.job.inputs / "pairs.jsonl"
    terminal.s2v("evaluate", pairs, *terminal.model, expect=r"\d")


def operating(terminal):
    config_file = terminal.job.stored_config
    config = ["--config", config_file]
    backup = terminal.job.outputs / "s2v.backup"
    member_id = json.loads(config_file.with_name("member_id.json").read_bytes())
    terminal.s2v("doctor", *config, expect="messages")
    terminal.s2v("backup", backup, *config, expect="Backed up [1-9]")
    terminal.s2v("forget", "--user", member_id, *config, expect="Erased [1-9]")
    terminal.s2v("restore", backup, *config, expect="Restored [1-9]")
    terminal.s2v("rekey", *config, expect="The new key")
    if not postgres.Server.is_installed():
        print("Left out: s2v copy-store, without PostgreSQL and its extra.", file=sys.stderr)
        return
    with postgres.Server(durable=True) as server:
        url = server.new_database()
        terminal.s2v("copy-store", url, *config, expect="Copied and verified [1-9]")


SCENES = {
    "help": starting,
    "search": searching,
    "suggest": suggesting,
    "compare": comparing,
    "filter": filtering,
    "groups": grouping,
    "train": training,
    "convert": converting,
    "whiten": whitening,
    "evaluate": evaluating,
    "store": operating,
}


def run(checkout, job):
    terminal = Terminal(checkout, job)
    for scene in job.chosen(SCENES):
        scene(terminal)
    return terminal.stopwatch.results()
