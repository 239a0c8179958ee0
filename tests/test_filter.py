"""`s2v filter`. All sentences are model-written."""

import csv
import io
import json
import subprocess
import sys

import pytest
from made_up import sentences

from s2v_bot.cli import main

ROWS = sentences(700)
SUBJECT = {text: subject for subject, text in ROWS}
HOME = "아파트 전세 집값"


@pytest.fixture
def kept(tmp_path, capfd):
    def kept(name, content, *options, encoding="utf-8"):
        (tmp_path / name).write_text(content, encoding, newline="")
        main(["filter", str(tmp_path / name), "--model", "light", *options])
        return capfd.readouterr().out

    return kept


def test_learning_from_the_file_finds_a_subject_from_one_word_of_jargon(kept):
    lines, games = "\n".join(SUBJECT), list(SUBJECT.values()).count("game")

    def share_found(*options):
        texts = kept("a.txt", lines, "--like", "zorq", "--top", str(games), *options).splitlines()
        return [SUBJECT[text] for text in texts].count("game") / games

    assert share_found() > 0.9
    assert share_found("--no-learn") < 0.8


def test_a_rare_subject_is_found_beside_a_large_one_that_shares_its_words(kept):
    illnesses = ["감기", "두통", "독감", "몸살", "기침", "비염", "복통"]
    about_homes = [text for subject, text in sentences(60, seed=1) if subject == "home"]
    on_health = [f"{about_homes[n]} {illness} 병원" for n, illness in enumerate(illnesses)]
    examples = [f"{text} 병원 약국" for text in about_homes[-5:]]
    lines = "\n".join([*SUBJECT, *on_health])
    assert set(kept("a.txt", lines, "--like", *examples, "--top", "7").splitlines()) == set(
        on_health
    )


def test_rows_beyond_the_sample_are_scored_too(kept, monkeypatch):
    monkeypatch.setattr("s2v.analysis.topics.MOST_TEXTS", 500)
    homes = {text for text, subject in SUBJECT.items() if subject == "home"}
    lines = "\n".join([*SUBJECT, "😀"])
    found = set(kept("a.txt", lines, "--like", HOME).splitlines())
    assert found <= homes
    assert len(found) > 0.9 * len(homes)


def test_the_threshold_keeps_the_subject_in_the_files_order(kept):
    examples = [text for subject, text in sentences(30, seed=1) if subject == "home"]
    texts = kept("a.txt", "\n".join(SUBJECT), "--like", *examples).splitlines()
    assert texts == [text for text in SUBJECT if text in texts]
    assert {SUBJECT[text] for text in texts} == {"home"}
    assert len(texts) > 0.8 * list(SUBJECT.values()).count("home")


def test_the_same_input_gives_the_same_output_in_another_process(kept, tmp_path):
    options = ["--like", HOME, "--top", "50", "--json"]
    first = kept("a.txt", "\n".join(SUBJECT), *options)
    command = [sys.executable, "-m", "s2v_bot", "filter", tmp_path / "a.txt", "--model", "light"]
    assert subprocess.check_output([*command, *options]).decode() == first
    scores = [match["score"] for match in json.loads(first)]
    assert (len(scores), scores) == (50, sorted(scores, reverse=True))


def test_an_example_with_a_slash_is_a_text_unless_it_leads_to_a_folder(kept, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = "TCP/IP stack\n치킨 배달"
    assert kept("a.txt", lines, "--like", "TCP/IP", "--top", "1") == "TCP/IP stack\n"
    (tmp_path / "lists").mkdir()
    for text in ("/stack", "/stack TCP/IP", "lists", "TCP/IP " * 200):
        assert kept("a.txt", lines, "--like", text, "--top", "1")
    for mistyped in ("lists/missing", "./nowhere/missing"):
        with pytest.raises(SystemExit, match="missing"):
            kept("a.txt", lines, "--like", mistyped)


def test_counter_examples_push_their_like_down(kept, tmp_path):
    (tmp_path / "like.txt").write_text(f"{HOME}\n치킨 배달", "utf-8")
    lines, like = "아파트 전세\n치킨 배달\n보스 공략", ["--like", str(tmp_path / "like.txt")]
    assert kept("a.txt", lines, *like, "--unlike", "치킨", "--top", "1") == "아파트 전세\n"
    assert kept("a.txt", lines, *like, "--unlike", "아파트", "--top", "1") == "치킨 배달\n"


def test_rows_are_written_in_the_format_that_they_came_in(kept):
    like = ["--like", HOME]
    table = f'뉴스 모음\r\nid;내용;출처\r\n007;"{HOME}\r\n""급등""";a\r\n\r\n8;치킨 배달;b\r\n'
    output = kept("a.csv", table, *like, encoding="cp949")
    assert list(csv.reader(io.StringIO(output, newline=""), delimiter=";")) == [
        ["id", "내용", "출처"],
        ["007", f'{HOME}\r\n"급등"', "a"],
    ]
    items = [{"id": 7, "text": HOME}, {"id": 8, "text": "치킨 배달"}]
    lines = [json.dumps(item) for item in items]
    assert kept("a.jsonl", "\n".join(lines), *like) == f"{lines[0]}\n"
    assert json.loads(kept("a.json", json.dumps(items), *like)) == items[:1]
    assert json.loads(kept("a.json", json.dumps(items), *like, "--threshold", "2")) == []


def test_nothing_is_learned_from_a_discord_export(kept, monkeypatch):
    monkeypatch.delattr("s2v.analysis.topics.SubjectSpace")
    messages = [{"id": str(n), "content": text} for n, text in enumerate(SUBJECT)]
    export = json.dumps({"guild": {"id": "1"}, "messages": messages})
    output = json.loads(kept("a.json", export, "--like", HOME, "--top", "5"))
    assert output["guild"] == {"id": "1"}
    assert [SUBJECT[message["content"]] for message in output["messages"]] == ["home"] * 5
    table = "AuthorID,Author,Date,Content\n" + "".join(f"1,a,2024,{text}\n" for text in SUBJECT)
    assert len(kept("a.csv", table, "--like", HOME, "--top", "5").splitlines()) == 6


@pytest.mark.parametrize(
    ("content", "like", "reason"),
    [
        (f"id,text\n1,{HOME}\n2,a,b\n", HOME, "line 3"),
        (f"text\n{HOME}\n", "exmaples.txt", "exmaples.txt: No such file"),
        (f"text\n{HOME}\n", "😀", "no word"),
    ],
)
def test_a_mistake_is_named_before_any_row_is_written(kept, capfd, content, like, reason):
    with pytest.raises(SystemExit, match=reason):
        kept("a.csv", content, "--like", like)
    assert capfd.readouterr().out == ""
