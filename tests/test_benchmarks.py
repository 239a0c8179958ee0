"""The benchmarks run, on a tiny corpus of model-written lines. No time is asserted."""

import asyncio
import csv
import gzip
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import simcord
from discord.app_commands import Command

from s2v.models.blend.whitened import EVERYDAY
from s2v_bot import create_bot
from s2v_bot.cli import main

ROOT = Path(__file__).parent.parent
LINES = EVERYDAY.read_text("utf-8").splitlines()
unix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and symbolic links")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads a process's memory or clock")


@pytest.fixture(autouse=True)
def _no_compiling(monkeypatch):
    """Where numba is installed, bm25s would compile its code for longer than a test takes."""
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")


@pytest.fixture
def data(tmp_path):
    (tmp_path / "corpus").mkdir()
    (tmp_path / "dev").mkdir()
    (tmp_path / "dev-more").mkdir()
    lines = "\n".join(f"{a} {b}" for a in LINES[::2] for b in LINES[1::10])
    for name in ("nsmc", "kote", "ubuntu-irc", "beep"):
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


@pytest.fixture
def data_with_chat(data):
    (data / "chat").mkdir()
    chat = [
        {"log": "a", "line": number, "author": number % 7, "reply_to": None, "text": line}
        for number, line in enumerate(LINES)
    ]
    content = "\n".join(map(json.dumps, chat)).encode()
    (data / "chat/ubuntu-irc.jsonl.gz").write_bytes(gzip.compress(content))
    exchanges = [
        (f"{subject} {asking}", f"{subject} 안내는 공지 채널의 {number}번 글에 있어요")
        for subject in ("비밀번호 재설정", "환불 신청", "닉네임 변경", "길드 가입", "쿠폰 등록")
        for number, asking in enumerate(("어떻게 하나요?", "비용이 얼마인가요?", "언제 끝나나요?"))
    ]
    with (data / "chat/ChatbotData.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("Q", "A"), *exchanges])
    return data


def run(name, *arguments):
    command = [sys.executable, "-m", f"benchmarks.{name}", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout)


@linux_only
def test_the_search_benchmark_makes_up_its_lines_and_checks_recall(data):
    report = run("search", "--data", data, "--messages", 3000, "--queries", 30)
    assert report["real_lines"] < report["messages"] == 3000
    assert report["recall_at_10"] >= 0.98
    assert {"p50_ms", "baseline_p50_ms", "first_answer_s", "index_mb"} <= report.keys()


def test_the_quality_benchmark_removes_each_part_in_turn(data):
    tasks = run("quality", "--data", data, "--model", "light", "--no-peers")["Tasks"]
    assert list(tasks) == ["light", "light without words", "light without spelling"]
    assert tasks["light"]["search-qpair"] == 100
    assert len({row["pairs-korsts"] for row in tasks.values()}) == 3


def test_the_neighbours_benchmark_searches_during_each_kind_of_work(data):
    options = ["--messages", 1000, "--idle-seconds", 0.1, "--quotes", 2]
    report = run("neighbours", "--data", data, *options)
    del report["limit_ms"]
    assert len(report) == 5
    assert all(row["searches"] for row in report.values())


@linux_only
def test_the_library_benchmark_measures_each_index_on_the_same_terms(data):
    report = run("keyword_libraries", "--data", data, "--messages", 1000)
    assert {"s2v", "sqlite3"} <= report.keys()
    assert all("query_p50_ms" in row for row in report.values())


@linux_only
async def test_the_commands_benchmark_times_every_command(data_with_chat, config_file, capsys):
    options = ["--scale", 0.02, "--no-large", "--without", "whiten"]  # which loads PyTorch
    rows = await asyncio.to_thread(run, "commands", "--data", data_with_chat, *options)
    async with simcord.run(create_bot(config_file)) as env:
        commands = env.bot.tree.walk_commands()
        names = {f"/{each.qualified_name}" for each in commands if isinstance(each, Command)}
    assert names <= rows.keys()

    with pytest.raises(SystemExit):
        main(["--help"])
    in_terminal = set(re.findall(r"^    (\S+)", capsys.readouterr().out, re.MULTILINE))
    timed = {name.split()[1].rstrip(",") for name in rows if name.startswith("s2v ")}
    assert in_terminal - timed - {"copy-store"} == {"whiten"}  # the first needs PostgreSQL


@unix_only
def test_the_commands_benchmark_compares_two_sizes_and_two_checkouts(data_with_chat):
    options = ["--scale", 0.02, "--only", "evaluate", "--against", ROOT]
    rows = run("commands", "--data", data_with_chat, *options)
    assert {"growth", "speed_up_usual", "speed_up_large"} <= rows["s2v evaluate"].keys()


@unix_only
@pytest.mark.parametrize(("status", "complaint"), [(1, "failed"), (0, "printed nothing like")])
def test_a_command_that_fails_or_does_nothing_ends_the_benchmark(
    data_with_chat, tmp_path, capfd, status, complaint
):
    for name in ("s2v", "bot", "cogs"):
        (tmp_path / "other" / name).mkdir(parents=True)
        (tmp_path / "other" / name / "__init__.py").write_text(f"raise SystemExit({status})")
    options = ["--scale", 0.02, "--only", "evaluate", "--against", tmp_path / "other"]
    with pytest.raises(subprocess.CalledProcessError):
        run("commands", "--data", data_with_chat, *options)
    assert f"s2v evaluate {complaint}" in capfd.readouterr().err


@unix_only
def test_the_crash_benchmark_kills_a_writer_a_rekey_and_a_bot_that_posts():
    tally = run("crashes", "--kills", 1, "--only", "erasure", "rekey", "posting")
    assert tally["erasure: kills"] == tally["posting: kills"] == 1
    assert tally["rekey: cut before a step on a file"] > 3
