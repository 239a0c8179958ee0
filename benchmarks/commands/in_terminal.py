"""The scenes on the command line. Each command is timed as a process, from start to finish.

Left out are `run` and `serve`, which don't finish, and `convert`, `whiten` and `copy-store`, which
need a model or a database from elsewhere.
"""

import json
import re

from benchmarks.commands.job import Stopwatch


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


SCENES = {
    "help": starting,
    "search": searching,
    "suggest": suggesting,
    "compare": comparing,
    "filter": filtering,
    "groups": grouping,
    "train": training,
    "evaluate": evaluating,
    "store": operating,
}


def run(checkout, job):
    terminal = Terminal(checkout, job)
    for scene in job.chosen(SCENES):
        scene(terminal)
    return terminal.stopwatch.results()
