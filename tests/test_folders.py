"""Folders, archives and compressed files, and what is skipped. All texts are model-written."""

import bz2
import gzip
import json
import lzma
import shutil
import zipfile
from pathlib import Path

import pytest
from made_up import sentences

from s2v.errors import InputError
from s2v.files import folders, open_listing, read_all_texts, read_texts, reading
from s2v.files.text_file import MAX_LINE_CHARACTERS
from s2v_bot.cli import main

TEXT = "the office printer is jammed again"
CHANNEL = "1213065432109876543"
PACKAGED = {"ID": int(CHANNEL), "Timestamp": "2024-03-01", "Contents": TEXT, "Attachments": ""}
PACKAGED_CSV = f"ID,Timestamp,Contents,Attachments\n{CHANNEL},2024-03-01,{TEXT},\n"


@pytest.fixture(params=["folder", "zip"])
def pack(request, tmp_path):
    """Save files as a folder, or as the zip archive of one."""

    def pack(files):
        folder = tmp_path / "export"
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            text = content if isinstance(content, str) else json.dumps(content)
            (folder / name).write_text(text, "utf-8")
        if request.param == "folder":
            return folder
        return Path(shutil.make_archive(folder, "zip", folder))

    return pack


def texts(path, column=None):
    return [row.text for row in read_texts(path, column)]


def test_every_file_of_a_known_kind_is_read_and_faulty_ones_are_reported(pack, caplog):
    path = pack(
        {
            "a.txt": "one",
            "b/empty.json": "",
            "b/table.CSV": "id,text\n1,two\n",
            "c/unclear.csv": "left,right\na,b\n",
            "d.jsonl": '"three"\n{oops\n',
            "photo.jpg": "not read",
            ".git/notes.txt": "not read",
            "__MACOSX/a.txt": "not read",
        }
    )
    rows = read_texts(path)
    assert [row.text for row in rows] == ["one", "two", "three"]
    assert rows[1].file == str(path / "b" / "table.CSV")
    unclear, empty, cut_short = caplog.messages
    assert "unclear.csv: it is unclear which column" in unclear
    assert "empty.json: it holds no text" in empty
    assert "d.jsonl: line 2 is not valid JSON" in cut_short


def test_many_empty_files_are_counted_and_not_all_named(pack, caplog):
    assert texts(pack({"a.txt": "one"} | {f"{n}.txt": "" for n in range(25)})) == ["one"]
    assert caplog.messages[10:] == ["Skipped 15 more."]


@pytest.mark.parametrize(
    ("files", "message"),
    [({"a.jpg": "x", "b.txt": ""}, "holds no text"), ({"a.csv": "x,y\n1,2\n"}, "--column")],
)
def test_with_nothing_to_read_the_reason_is_an_error(pack, files, message):
    with pytest.raises(InputError, match=message):
        read_texts(pack(files))


def test_a_slack_export_gives_its_days_with_members_names(pack, caplog):
    message = {"type": "message", "user": "U1", "text": "<@U2> lunch?", "ts": "1.0"}
    users = [{"id": "U1", "name": "ann"}, {"id": "U2", "profile": {"display_name": "Bo"}}]
    files = {
        "users.json": users,
        "channels.json": [{"id": "C1", "name": "general"}],
        "integration_logs.json": [{"text": "added an app"}],
        "general/2024-03-01.json": [message],
    }
    [row] = read_texts(pack({f"workspace/{name}": each for name, each in files.items()}))
    assert (row.text, row.details["author"]) == ("@Bo lunch?", "ann")
    assert not caplog.messages


@pytest.mark.parametrize(
    "messages",
    [
        {f"Messages/c{CHANNEL}/messages.json": [PACKAGED], "Messages/index.json": {}},
        {f"메시지/c{CHANNEL}/messages.json": [PACKAGED], f"메시지/c{CHANNEL}/channel.json": {}},
        {f"messages/{CHANNEL}/messages.csv": PACKAGED_CSV},
    ],
    ids=["json", "korean", "csv"],
)
def test_a_discord_data_package_is_searched_and_never_learned_from(
    pack, tmp_path, caplog, messages
):
    others = {"README.txt": "Welcome!", "activity/tns/events.json": '{"a": 1}\n{"a": 2}'}
    path = pack(messages | others)
    [row] = read_texts(path)
    assert (row.text, row.details) == (TEXT, {"date": "2024-03-01", "from_discord": True})
    assert not caplog.messages
    with pytest.raises(SystemExit, match="rule 21"):
        main(["train", str(path), "--out", str(tmp_path / "model")])
    assert not (tmp_path / "model").exists()


def test_one_discord_file_keeps_a_folder_and_what_is_kept_of_it_from_training(
    pack, tmp_path, capfd
):
    path = pack({"a.txt": "good night", "deep/renamed.txt": PACKAGED_CSV})
    main(["filter", str(path), "--like", TEXT, "--top", "1", "--model", "light"])
    kept = tmp_path / "kept.jsonl"
    kept.write_text(capfd.readouterr().out, "utf-8")
    assert TEXT in texts(kept)[0]
    for refused in (path, kept):
        with pytest.raises(SystemExit, match="rule 21"):
            main(["train", str(refused), "--out", str(tmp_path / "model")])


def test_files_beside_a_packages_messages_are_still_read(pack):
    files = {f"Messages/c{CHANNEL}/messages.json": [PACKAGED], "notes.json": ["a note"]}
    assert sorted(texts(pack(files))) == ["a note", TEXT]


def test_an_archive_in_a_folder_is_read_and_a_damaged_one_is_reported(tmp_path, caplog):
    with zipfile.ZipFile(tmp_path / "good.zip", "w") as archive:
        archive.writestr("\x1b[2Ja.txt", "one")
    (tmp_path / "bad.zip").write_bytes(b"PK\x03\x04")
    [row] = read_texts(tmp_path)
    assert (row.text, Path(row.file).name) == ("one", "?[2Ja.txt")
    assert "bad.zip: it can't be unpacked" in caplog.text


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_compressed_file_is_read_as_what_it_holds(tmp_path, suffix, module):
    path = tmp_path / f"a.csv.{suffix}"
    path.write_bytes(module.compress("번호,내용\n1,안녕하세요\n".encode("cp949")))
    assert texts(path) == ["안녕하세요"]
    path.write_bytes(module.compress(PACKAGED_CSV.encode()))
    assert open_listing(path).from_discord
    path.write_bytes(path.read_bytes()[:-12])
    with pytest.raises(InputError, match="can't be unpacked"):
        texts(path)


def test_the_size_limit_counts_unpacked_bytes_of_all_files(pack, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_BYTES", 10_000)
    compressed = tmp_path / "a.txt.gz"
    compressed.write_bytes(gzip.compress(b"word\n" * 3000))
    for path in (compressed, pack({"a.txt": "word\n" * 1500, "b.txt": "word\n" * 1500})):
        with pytest.raises(InputError, match="Split it"):
            read_texts(path)


def test_too_many_files_are_refused(pack, monkeypatch):
    monkeypatch.setattr(folders, "MAX_FILES", 2)
    with pytest.raises(InputError, match="more than 2 files"):
        read_texts(pack({"a.txt": "a", "b.txt": "b", "c.txt": "c"}))


@pytest.mark.parametrize(
    ("name", "content"),
    [("b.txt", ""), ("b.csv", ""), ("b.csv", "id,text\n"), ("b.json", ""), ("b.json", "[]")],
)
def test_an_empty_file_among_named_ones_is_reported_and_skipped(tmp_path, caplog, name, content):
    (tmp_path / "a.csv").write_text("id,text\n1,one\n")
    (tmp_path / name).write_text(content)
    rows = read_all_texts([tmp_path / name, tmp_path / "a.csv"], "text")
    assert [row.text for row in rows] == ["one"]
    assert caplog.messages == [f"Skipped {tmp_path / name}: it holds no text."]


def test_an_empty_file_does_not_stop_training(tmp_path, capfd):
    (tmp_path / "a.txt").write_text("\n".join(text for _, text in sentences(700)), "utf-8")
    (tmp_path / "b.txt").touch()
    files = [str(tmp_path / "b.txt"), str(tmp_path / "a.txt")]
    main(["train", *files, "--out", str(tmp_path / "model"), "--epochs", "1"])
    assert capfd.readouterr().out.startswith("Learned")


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.jsonl"])
def test_an_over_long_line_is_reported_once_and_skipped(tmp_path, caplog, name):
    long_post = "word " * 40_000 + "end"
    lines = ["text", long_post, "x" * (2 * MAX_LINE_CHARACTERS), "last"]
    (tmp_path / name).write_text("\n".join(f'"{line}"' for line in lines))
    listing = open_listing(tmp_path / name)
    for _ in range(2):
        assert [row.text.strip('"') for row in listing.rows()][-2:] == [long_post, "last"]
    [report] = caplog.messages
    assert report.startswith("Skipped line 3 of")


def test_an_over_long_answer_is_reported_and_the_others_are_offered(tmp_path, capfd, caplog):
    question = "How do I reset my password?"
    table = tmp_path / "faq.csv"
    table.write_text(f"question,answer\nThe rules?,{'tidy ' * 900}\n{question},Use the link.\n")
    main(["suggest", question, "--from", str(table), "--model", "light"])
    assert capfd.readouterr().out.startswith("Use the link.")
    assert "over 4,000 characters in a cell: The rules?" in caplog.text
