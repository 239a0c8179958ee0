"""Quotes in TSV, duplicate columns and short rows. All texts are model-written."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from s2v.errors import InputError
from s2v.files import read_texts
from s2v.files.faq_table import read_faq_table
from s2v.files.labelled import read_labelled

STRAY_QUOTES = ['"Lovely sound', "where is my parcel", 'the shelf is 30"']


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def saved(name, content):
        (folder / name).write_text(content, "utf-8", newline="")
        return folder / name

    return saved


def texts(path, column=None):
    return [row.text for row in read_texts(path, column)]


def spreadsheet_tsv(rows):
    file = io.StringIO()
    csv.writer(file, dialect="excel-tab").writerows(rows)
    return file.getvalue()


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("id\ttext\n", "{number}\t{text}\n"),
        ("text\tstars\r\n", "{text}\t{number}.5\r\n"),
        ("Reviews\n\nid\ttext\tby\t\n", "{number}\t{text}\tann\t\n\n"),
        ("id\ttext\tnote\n", "{number}\t{text}\n"),
    ],
)
def test_stray_quotes_in_a_tsv_swallow_no_rows(saved, header, row):
    rows = [row.format(number=n, text=text) for n, text in enumerate(STRAY_QUOTES)]
    assert texts(saved("a.tsv", header + "".join(rows))) == STRAY_QUOTES


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('by\ttext\tsize\nann\t"Wide\t30"\n', ['"Wide']),
        ('by\ttext\tsize\nann\t"Wide\tbig\nbo\tTall\t30"\n', ['"Wide', "Tall"]),
        ('by\ttext\nann\t"Wide\nbo\t30"\ncy\ta "b" c\n', ['"Wide', '30"', 'a "b" c']),
        ('text\n"Wide\n30"\na "b" c\n', ['"Wide', '30"', 'a "b" c']),
        ('text\treply\nwide\t"Yes\n30"\tNo\n', ["wide", '30"']),
        ('text\n"Wide\nTall\n', ['"Wide', "Tall"]),
    ],
)
def test_the_rest_of_a_tsv_shows_that_its_quotes_are_text(saved, content, expected):
    assert texts(saved("a.tsv", content)) == expected


@pytest.mark.parametrize(
    "cells",
    [
        ["two\nlines"],
        ['say "hi"', '"Wide'],
        ["a\ttab"],
        ["if broken:\n\trestart()"],
        ["one\ntwo\nthree\nand\ta tab"],
        ["my specs\n1\tCPU\n2\tRAM", 'a 30" screen'],
        ["my specs\n1\tCPU\n2\tRAM", "two\nlines"],
    ],
)
def test_a_spreadsheets_tsv_keeps_its_cells_whole(saved, cells):
    rows = [("id", "text"), *enumerate(cells)]
    assert texts(saved("a.tsv", spreadsheet_tsv(rows))) == cells


def test_a_tsv_that_quotes_its_header_quotes_its_cells(saved):
    content = '"id"\t"text"\n"1"\t"my specs\n2\tRAM"\n'
    assert texts(saved("a.tsv", content)) == ["my specs\n2\tRAM"]


@given(st.lists(st.text('ab1 "\n', min_size=1).map(lambda text: f"{text}.".strip()), min_size=1))
def test_any_cells_without_tabs_survive_a_spreadsheets_tsv(saved, cells):
    rows = [("id", "text", "by")] + [(n, cell, "ann") for n, cell in enumerate(cells)]
    assert texts(saved("a.tsv", spreadsheet_tsv(rows))) == cells


@pytest.mark.parametrize("cells", [["two\nlines", "and\ntwo more"], ['two\n"lines"', "one"]])
def test_a_spreadsheets_tsv_of_one_column_keeps_its_cells_whole(saved, cells):
    rows = [[cell] for cell in ["text", *cells]]
    assert texts(saved("a.tsv", spreadsheet_tsv(rows))) == cells


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('by\ttext\nann\t"my specs\nCPU\tfast\nscreen\t30"\n', "line 2 is ambiguous.*as CSV"),
        ('text\nfine\n"Wide\nTall\n30"\n', r"line 3 is ambiguous.*\.csv.*\.txt"),
        ('text\tby\n"two\nlines"\tann\n"cut off', "line 4 is not valid CSV"),
    ],
)
def test_a_tsv_that_reads_two_ways_is_refused(saved, content, message):
    with pytest.raises(InputError, match=message):
        texts(saved("a.tsv", content))


@pytest.mark.parametrize(
    ("name", "content", "column"),
    [
        ("a.csv", "text,id,text\none,1,two\n", None),
        ("a.csv", "text,Text \none,two\n", None),
        ("a.tsv", "Title\n\nnote\tnote\none\ttwo\n", "note"),
        ("a.csv", "Note,NOTE\none,two\n", "note"),
        ("a.json", '[{"text": "one", "text": "two"}]', None),
        ("a.jsonl", '{"text": "one"}\n{"text": "two", "Text": "three"}', None),
    ],
)
def test_a_duplicate_text_column_is_refused(saved, name, content, column):
    with pytest.raises(InputError, match=r"duplicate column names: .* \(column 1\) and"):
        texts(saved(name, content), column)


@pytest.mark.parametrize(
    "header", ["question,answer,answer", "question,answer,Answer", "question,Question,answer"]
)
def test_a_duplicate_question_or_answer_column_is_refused(saved, header):
    with pytest.raises(InputError, match=r"qa\.csv: it has duplicate column names"):
        read_faq_table(saved("qa.csv", f"{header}\nwhy,because,since\n"))


@pytest.mark.parametrize(
    "header",
    ["a,b,score,score", "a,b,score,Score", "a,b,score,b", "a,b,score,A", "role,text,label,label"],
)
def test_a_duplicate_column_of_a_labelled_file_is_refused(saved, header):
    with pytest.raises(InputError, match=r"a\.csv: it has duplicate column names"):
        read_labelled(saved("a.csv", f"{header}\nstored,one,1,2\nquery,two,3,4\n"), None)


def test_duplicates_that_are_not_read_do_no_harm(saved):
    assert texts(saved("a.csv", "id,id,text,,\n1,2,one,,\n")) == ["one"]
    assert texts(saved("a.csv", "text,Text\none,two\n"), "Text") == ["two"]
    table = read_faq_table(saved("qa.csv", "note,q,note,a\nx,why,y,because\n"))
    assert table.pairs == [("why", "because")]
    pairs = saved("a.csv", "id,id,a,b,score\n1,1,x,y,3\n2,2,x,z,4\n")
    assert [record["score"] for record in read_labelled(pairs, None)[1]] == [3, 4]


@pytest.mark.parametrize("separator", [",", "\t", ";"])
def test_a_row_that_ends_before_the_text_is_refused(saved, separator):
    content = "id,text\n1,the first half\nand the second\n2,two\n".replace(",", separator)
    with pytest.raises(InputError, match="line 3 has too few cells to reach the column 'text'"):
        texts(saved("a.csv", content))


@pytest.mark.parametrize(
    "content",
    [
        "Feedback\n\nid,by,text\n\n1,ann,one\n,\n   \n2,bo,two\n,,\n",
        "Feedback,,,\nid,by,text,\n1,ann,one,\n2,bo,two,\n",
        "id,by,text\n1,ann,one,,\n2,bo,two,\n3,cy,\n",
        "id,text,note\n1,one\n2,two,late\n",
        "id,text,\n1,one,a note under no name\n2,two,\n",
    ],
)
def test_an_untidy_table_reads_as_a_clean_one(saved, content):
    assert texts(saved("a.csv", content)) == ["one", "two"]


def test_trailing_separators_do_not_hide_a_text_cut_at_a_comma(saved):
    with pytest.raises(InputError, match="line 3 has more cells"):
        texts(saved("a.csv", "id,text,\n1,one,\n2,two, three,\n"))
