"""The benchmarks run, on a tiny corpus of model-written lines. No time is asserted."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

from s2v.models.blend.whitened import EVERYDAY

LINES = EVERYDAY.read_text("utf-8").splitlines()


@pytest.fixture
def data(tmp_path):
    (tmp_path / "corpus").mkdir()
    (tmp_path / "dev").mkdir()
    (tmp_path / "dev-more").mkdir()
    lines = "\n".join(f"{a} {b}" for a in LINES[::2] for b in LINES[1::10])
    for name in ("nsmc", "kote", "ubuntu-irc"):
        (tmp_path / f"corpus/{name}.txt.gz").write_bytes(gzip.compress(lines.encode()))
    pairs = [
        {"a": line, "b": " ".join([line, *LINES[n + 1 : n + 1 + 5 - n % 6]]), "score": n % 6}
        for n, line in enumerate(LINES[:60])
    ]
    groups = [
        {"role": role, "text": line + ending, "label": str(n)}
        for n, line in enumerate(LINES[::4])
        for role, ending in [("stored", ""), ("query", "!")]
    ]
    names = ["pairs-korsts", "pairs-stsb", "search-parakqc", "search-qpair", "search-banking"]
    for name in [*names, "suggest-parakqc", "suggest-clinc"]:
        records = pairs if name.startswith("pairs") else groups
        (tmp_path / f"dev/{name}.jsonl").write_text("\n".join(map(json.dumps, records)))
    for name, records in [("pairs-klue", pairs), ("search-korquad", groups)]:
        (tmp_path / f"dev-more/{name}.jsonl").write_text("\n".join(map(json.dumps, records)))
    return tmp_path


def run(name, *arguments):
    command = [sys.executable, "-m", f"benchmarks.{name}", *map(str, arguments), "--json"]
    root = Path(__file__).parent.parent
    return json.loads(subprocess.run(command, cwd=root, stdout=subprocess.PIPE, check=True).stdout)


@pytest.mark.skipif(sys.platform != "linux", reason="reads its memory from /proc")
def test_the_search_benchmark_makes_up_its_lines_and_checks_recall(data):
    report = run("search", "--data", data, "--messages", 3000)
    assert report["real_lines"] < report["messages"] == 3000
    assert report["recall_at_10"] >= 0.98
    assert {"p50_ms", "baseline_p50_ms", "first_answer_s", "index_mb"} <= report.keys()


def test_the_quality_benchmark_removes_each_part_in_turn(data):
    tasks = run("quality", "--data", data, "--model", "light", "--no-peers")["Tasks"]
    assert list(tasks) == ["light", "light without words", "light without spelling"]
    assert tasks["light"]["search-qpair"] == 100
    assert len({row["pairs-korsts"] for row in tasks.values()}) == 3


def test_the_neighbours_benchmark_searches_during_each_kind_of_work(data):
    report = run("neighbours", "--data", data, "--messages", 3000, "--idle-seconds", 0.1)
    del report["limit_ms"]
    assert len(report) == 5
    assert all(row["searches"] for row in report.values())


@pytest.mark.skipif(sys.platform != "linux", reason="reads its memory from /proc")
def test_the_library_benchmark_measures_each_index_on_the_same_terms(data):
    report = run("keyword_libraries", "--data", data, "--messages", 1000)
    assert {"s2v", "sqlite3"} <= report.keys()
    assert all("query_p50_ms" in row for row in report.values())
