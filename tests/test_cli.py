import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from s2v import Sentence2Vec
from s2v_bot.cli import main

EXAMPLE = str(Path(__file__).parent.parent / "examples" / "chat.txt")
LIGHT = ["--from", EXAMPLE, "--model", "light"]


def test_search_prints_json_best_first_with_repeats_collapsed(capfd):
    main(["search", "서버 접속 끊김", *LIGHT, "--json", "--top", "2"])
    first, second = json.loads(capfd.readouterr().out)
    assert first["text"].startswith("서버 접속이 자꾸 끊겨요")
    assert first["count"] == 2
    assert second["text"] == "게임하다가 서버 연결 계속 끊기는 사람 있음?"
    assert first["score"] > second["score"]


def test_search_says_when_nothing_is_similar(capfd):
    main(["search", "quantum chromodynamics", *LIGHT])
    main(["search", "quantum chromodynamics", *LIGHT, "--json"])
    assert capfd.readouterr().out == "Nothing similar found.\n[]\n"


def test_a_file_cannot_steer_the_terminal(tmp_path, capfd):
    (tmp_path / "a.txt").write_text("hello\x1b[2J there")
    main(["search", "hello there", "--from", str(tmp_path / "a.txt"), "--model", "light"])
    assert capfd.readouterr().out.endswith("  hello [2J there\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["search", "😀", *LIGHT], "no letters or digits"),
        (["search", "hi", "--from", "missing.txt"], "missing.txt: No such file"),
        (["run"], "DISCORD_TOKEN is not set"),
        (["run", "--config", "missing.toml"], "missing.toml can't be read"),
    ],
)
def test_a_mistake_ends_with_one_sentence(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match=message):
        main(arguments)


def test_a_chat_message_is_shown_with_its_author_and_date(tmp_path, capfd):
    (tmp_path / "chat.txt").write_text("2024년 3월 1일 오후 8:10, 길동 : 배고프다", "utf-8")
    main(["search", "배고프다", "--from", str(tmp_path), "--model", "light"])
    assert capfd.readouterr().out == "1.00  배고프다  [길동, 2024년 3월 1일 오후 8:10]\n"


def test_running_out_of_memory_is_one_sentence(monkeypatch):
    monkeypatch.setattr(Sentence2Vec, "encode", lambda *_: bytearray(sys.maxsize))
    with pytest.raises(SystemExit, match="not enough memory"):
        main(["search", "hello", *LIGHT])


def test_the_readmes_command_works_from_anywhere_in_any_code_page(tmp_path, default):
    output = subprocess.run(
        [sys.executable, "-m", "s2v_bot", "search", "서버 연결이 계속 끊어져요", "--from", EXAMPLE],
        cwd=tmp_path,
        env={**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
        capture_output=True,
        check=True,
    )
    texts = [line.split("  ")[1] for line in output.stdout.decode().splitlines()]
    assert set(texts) == {
        "서버 접속이 자꾸 끊겨요",
        "게임하다가 서버 연결 계속 끊기는 사람 있음?",
        "the server keeps disconnecting me",
    }
    assert not list(tmp_path.iterdir())
