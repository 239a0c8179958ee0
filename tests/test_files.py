"""Reading files. All texts are model-written."""

import gzip
import json
import os
import random
import threading

import pytest

from s2v.errors import InputError
from s2v.files import read_texts, reading

TEXTS = ["비밀번호, 어떻게 바꿔요?", 'say "똠방각하"', "두\n줄"]
ROWS = '1,"비밀번호, 어떻게 바꿔요?"\n2,"say ""똠방각하"""\n3,"두\n줄"\n'
CSV = f"번호,내용\n{ROWS}"


@pytest.fixture
def read(tmp_path):
    def read(name, content, column=None, encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return [row.text for row in read_texts(path, column)]

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp949", "utf-16"])
def test_encodings_that_korean_excel_and_notepad_save(read, encoding):
    assert read("a.csv", CSV, encoding=encoding) == TEXTS
    assert read("a.txt", "잘 자요\r\n\r\n안녕\r\n", encoding=encoding) == ["잘 자요", "안녕"]


@pytest.mark.parametrize(
    "content",
    [
        CSV.replace(',"', ';"').replace("번호,내", "sep=;\n번호;내"),
        CSV.replace(',"', '\t"').replace("번호,내", "번호\t내"),
        f"문의 목록,\n,\n\n{CSV},\n\n",
        f"내용\n\n{CSV}",
        f", TEXT \n{ROWS}",
        CSV.replace('"\n', '"\r\n'),
        "내용\n" + ROWS.replace("1,", "").replace("2,", "").replace("3,", ""),
    ],
)
def test_separators_titles_empty_rows_and_letter_case_change_nothing(read, content):
    assert read("a.CSV", content) == TEXTS


def test_a_little_korean_among_english_is_still_korean(read):
    lines = ["the server keeps disconnecting me"] * 50 + ["딱 좋아 ㅋㅋㅋㅋ"]
    assert read("a.txt", "\n".join(lines), encoding="cp949") == lines
    assert read("a.txt", "naïve “café”", encoding="cp1252") == ["naïve “café”"]


def test_a_column_can_be_named(read):
    assert read("a.csv", "Q,A\nwhy,because\n") == ["why"]
    assert read("a.csv", "Q,A\nwhy,because\n", "a") == ["because"]
    assert read("a.txt", "Q\tA\nwhy\tbecause\n", "A") == ["because"]
    assert read("a.jsonl", '{"text": "why", "reply": "because"}\n', "Reply") == ["because"]


def test_a_list_without_a_header_is_read_whole(read):
    assert read("a.csv", 'one\n"two, three"\nfour, five\n') == ["one", "two, three", "four, five"]


def test_quotes_in_a_plain_tsv_are_text(read):
    assert read("a.tsv", 'id\ttext\n1\t"half\n2\t"a" b\n') == ['"half', '"a" b']


def test_json_lines_and_arrays(read):
    lines = "\n\n".join(json.dumps({"id": 1, "Content": t}) for t in [*TEXTS, None])
    assert read("a.jsonl", lines) == read("a.json", json.dumps(TEXTS)) == TEXTS


def test_a_discord_export_gives_members_messages_with_their_links(tmp_path):
    def message(id, type, is_bot=False):
        author = {"name": "alice", "isBot": is_bot}
        return {"id": id, "type": type, "timestamp": "2026", "content": type, "author": author}

    messages = [
        message("3", "Reply"),
        message("4", "GuildMemberJoin"),
        message("5", "Default", True),
    ]
    path = tmp_path / "export.json"
    path.write_text(
        json.dumps({"guild": {"id": "1"}, "channel": {"id": "2"}, "messages": messages})
    )
    (row,) = read_texts(path)
    assert row.text == "Reply"
    assert row.details["link"] == "https://discord.com/channels/1/2/3"


@pytest.mark.parametrize(
    ("name", "content", "column", "message"),
    [
        ("a.csv", "left,right\na,b\n", None, "--column: 'left', 'right'"),
        ("a.csv", "a,잡담\nb,질문\nc,질문\n", None, "unclear which column"),
        ("a.csv", "a,잡담\n질문\nb,잡담\n", None, "unclear which column"),
        ("a.csv", CSV, "body", "no column 'body'"),
        ("a.csv", "id,text\n1,one\n2,two, three\n", None, "line 3 has more cells"),
        ("a.csv", 'id,text\n1,"open\n2,two\n', None, "line 2 is not valid CSV"),
        ("a.jsonl", '{"text": "a"}\n{oops\n', None, "line 2 is not valid JSON"),
        ("a.jsonl", '{"a": "x", "b": "y"}', None, "--column: 'a', 'b'"),
        ("a.jsonl", '{"text": ["a"]}', None, "line 1 holds a list"),
        ("a.json", "[" * 100_000, None, "too deep"),
        ("a.json", '{"a": 1}', None, "DiscordChatExporter"),
        ("a.txt", " \n", None, "no text"),
        ("a.xlsx", b"PK\x03\x04", None, "Save it as"),
        ("a.7z", b"7z", None, "unpacked first"),
        ("a.txt", "hello there".encode("utf-16-le"), None, "Save it as UTF-8"),
    ],
    ids=range(15),
)
def test_what_cannot_be_read_is_refused_with_the_reason(read, name, content, column, message):
    with pytest.raises(InputError, match=message):
        read(name, content, column)


def test_a_file_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(reading, "MAX_BYTES", 5)
    with pytest.raises(InputError, match="Split it"):
        read("a.txt", "more than five")


@pytest.mark.parametrize("encoding", ["cp949", "utf-8", "utf-16"])
def test_the_encoding_of_a_large_file_is_told_from_all_of_it(read, encoding):
    lines = ["plain english"] * 250_000 + ["딱 좋아 똠방각하"] * 150_000
    assert read("a.txt", "\n".join(lines), encoding=encoding) == lines


@pytest.mark.parametrize("english_lines", [0, 50])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("It’s", "cp1252"),
        ("Don’t use the old launcher. It’s retired", "cp1252"),
        ("well—no", "cp1252"),
        ("pages 3–5 cost £5", "cp1252"),
        ("Müller’s résumé", "cp1252"),
        ("안녕", "cp949"),
        ("네", "cp949"),
        ("환불 문의", "cp949"),
        ("I forgot my 비번 and now the launcher refuses to let me in", "cp949"),
        ("It’s 안녕 😀", "utf-8"),
        ("It’s 안녕 😀", "utf-8-sig"),
        ("It’s 안녕 😀 ありがとうございます 😀", "utf-16"),
    ],
)
def test_a_few_letters_are_enough_to_tell_the_encoding(read, text, encoding, english_lines):
    texts = ["the server keeps disconnecting me"] * english_lines + [text]
    table = "id,text\r\n" + "".join(f"{n},{each}\r\n" for n, each in enumerate(texts))
    assert read("a.csv", table, encoding=encoding) == texts
    assert read("a.txt", "\n".join(texts), encoding=encoding) == texts


@pytest.mark.parametrize(
    ("last", "encoding"), [("It’s late", "cp1252"), ("늦은 인사", "cp949"), ("늦은 인사", "utf-8")]
)
def test_one_late_line_tells_the_encoding_of_a_large_file(read, last, encoding):
    lines = ["plain english " * 20 + "line"] * 10_000 + [last]
    assert read("a.txt", "\n".join(lines), encoding=encoding) == lines


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read_like_a_file(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_bytes, args=[CSV.encode("cp949")], daemon=True).start()
    assert [row.text for row in read_texts(pipe, "내용")] == TEXTS


@pytest.mark.parametrize(
    "content",
    [
        random.Random(0).randbytes(5000),
        gzip.compress(CSV.encode(), mtime=0),
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01",
        bytes(5000),
    ],
    ids=["random", "gzip", "png", "zeros"],
)
def test_a_binary_file_is_refused_whatever_its_name(read, content):
    with pytest.raises(InputError, match="it is not text"):
        read("a.txt", content)


@pytest.mark.parametrize(
    "tags", [("긴급", "보통"), ("완료", "대기"), ("예", "아니오"), ("남", "여")]
)
def test_a_few_korean_words_repeated_among_english_are_read_as_korean(read, tags):
    texts = [f"the ticket number {n} is still open,{tags[n % 2]}" for n in range(60)]
    assert read("a.txt", "\n".join(texts), encoding="cp949") == texts


@pytest.mark.parametrize("encoding", ["utf-8", "cp949"])
@pytest.mark.parametrize("shift", range(6))
def test_a_large_file_is_read_wherever_its_sample_cuts_a_letter(read, encoding, shift):
    rng = random.Random(0)
    syllables = "가나다라마바사아자차카타파하고노도로모보"
    lines = [" ".join("".join(rng.choices(syllables, k=3)) for _ in range(6)) for _ in range(8000)]
    lines[0] = "a" * shift + lines[0]
    assert read("large.txt", "\n".join(lines), encoding=encoding) == lines
