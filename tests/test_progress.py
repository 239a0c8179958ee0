"""What a file command shows while it works, and what it loads before it starts."""

import io
import re
import subprocess
import sys

import pytest
from made_up import sentences

from s2v import Corpus, progress
from s2v_bot.cli import main


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("\n".join(text for _, text in sentences(600)), "utf-8")
    return str(path)


@pytest.fixture
def no_delay(monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "_MIN_STEP_SECONDS", 0)


@pytest.mark.parametrize(
    ("command", "step"),
    [
        (["search", "아파트", "--from"], "Encoding"),
        (["groups"], "Grouping"),
        (["filter", "--like", "아파트", "--top", "3"], "Scoring"),
    ],
)
@pytest.mark.usefixtures("no_delay")
def test_progress_is_drawn_on_a_terminal_and_nowhere_else(file, capfd, monkeypatch, command, step):
    arguments = [*command, file, "--model", "light"]
    main(arguments)
    piped = capfd.readouterr()
    assert step not in piped.err

    monkeypatch.setattr(sys, "stderr", Terminal())
    main(arguments)
    assert f"{step}:   0%" in sys.stderr.getvalue()
    assert capfd.readouterr().out == piped.out


@pytest.mark.parametrize(
    ("command", "header", "step", "texts"),
    [
        (["search", "아파트", "--column", "a", "--from"], "a,b,c", "Encoding", 2500),
        (["suggest", "아파트?", "--from"], "question,answer,c", "Encoding", 2500),
        (["evaluate"], "a,b,score", "Scoring light", 5000),
    ],
)
@pytest.mark.usefixtures("no_delay")
def test_one_bar_counts_all_of_a_files_texts(tmp_path, monkeypatch, command, header, step, texts):
    rows = [f"아파트 {number}동,답 {number},{number % 5}" for number in range(2500)]
    table = tmp_path / "table.csv"
    table.write_text("\n".join([header, *rows]), "utf-8")
    monkeypatch.setattr(sys, "stderr", Terminal())
    main([*command, str(table), "--model", "light"])
    totals = re.findall(rf"{step}:   0%\|.*?\| 0/(\d+)", sys.stderr.getvalue())
    assert [total for total in map(int, totals) if total > 1] == [texts]  # 1 is the query


@pytest.mark.usefixtures("no_delay")
def test_the_library_draws_nothing(light, monkeypatch):
    monkeypatch.setattr(sys, "stderr", Terminal())
    Corpus(["아파트 전세"], light)
    assert sys.stderr.getvalue() == ""


def test_a_search_with_light_imports_nothing_that_it_does_not_use(file):
    unused = {"chardet", "ctranslate2", "faiss", "gensim", "pydantic", "scipy", "s2v.store", "tqdm"}
    code = "import sys, s2v_bot.cli; s2v_bot.cli.main(); print(*sys.modules)"
    command = [sys.executable, "-c", code, "search", "tea", "--from", file, "--model", "light"]
    imported = set(subprocess.check_output(command).decode().split())
    assert "s2v.search.corpus" in imported
    assert not imported & unused
