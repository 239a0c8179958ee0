"""Workbooks are read as tables. All texts are model-written."""

import csv
import io
import zipfile

import pytest
from openpyxl import Workbook

from s2v.errors import InputError
from s2v.files import open_listing, read_texts, workbooks
from s2v.files.faq_table import read_faq_table
from s2v.files.labelled import read_labelled


@pytest.fixture
def saved(tmp_path):
    def saved(**rows_by_sheet):
        workbook = Workbook()
        for name, rows in rows_by_sheet.items():
            sheet = workbook.create_sheet(name)
            sheet.sheet_state = "hidden" if name == "hidden" else "visible"
            for row in rows:
                sheet.append(row)
                for cell in sheet[sheet.max_row]:
                    if cell.data_type == "f":
                        cell.data_type = "s"  # a text that only looks like a formula
        workbook.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return saved


def texts(path, column=None):
    return [row.text for row in read_texts(path, column)]


def test_a_table_is_found_below_a_title_and_beside_empty_columns(saved):
    rows = [["문의 목록"], [], [None, "번호", "내용"], [None, 1, '두\n줄, "인용"'], [None, 2]]
    assert texts(saved(first=[*rows, [None, 3, 41207]])) == ['두\n줄, "인용"', "41207"]


@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
def test_one_column_needs_no_header_whatever_its_texts_hold(saved, separator):
    cells = [f"one{separator} two", f"three{separator} four"]
    assert texts(saved(first=[[None, cell] for cell in cells])) == cells


def test_every_visible_sheet_is_read_and_one_without_texts_is_reported(saved, caplog):
    path = saved(
        march=[["id", "text"], [1, "one"]],
        cover=[["Exported on Monday"]],
        hidden=[["text"], ["secret"]],
        april=[["text"], ["two"]],
    )
    assert texts(path) == ["one", "two"]
    [report] = caplog.messages
    assert "sheet 'cover': it has no column of texts" in report


def test_questions_and_labelled_pairs_come_from_a_workbook_too(saved):
    path = saved(faq=[["질문", "답변"], ["환불 되나요", "네"]])
    assert read_faq_table(path, unpack=True).pairs == [("환불 되나요", "네")]
    with pytest.raises(InputError, match="Save it as CSV"):
        read_faq_table(path)  # as the bot reads an upload
    path = saved(pairs=[["a", "b", "score"], ["x", "y", 1.5], ["x", "z", 4]])
    assert [record["score"] for record in read_labelled(path, None).records] == [1.5, 4]


def test_kept_rows_are_written_as_csv_in_which_a_text_is_no_formula(saved):
    listing = open_listing(saved(first=[["id", "text"], [1, "=1+1"], [2, "두\n줄"]]))
    written = "".join(listing.rewrite(listing.rows())).removeprefix("\ufeff")
    rows = list(csv.reader(io.StringIO(written, newline="")))
    assert rows == [["id", "text"], ["1", "'=1+1"], ["2", "두\n줄"]]


def test_discord_messages_are_recognised_in_a_workbook(saved):
    rows = [["id", "timestamp", "contents"], [1.21307e18, "2024-03-01", "hello"]]
    assert open_listing(saved(notes=[["text"], ["one"]], messages=rows)).from_discord


def test_a_workbook_that_unpacks_past_the_limit_is_refused(saved, monkeypatch):
    path = saved(first=[["text"], ["one"]])
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 200_000)
    monkeypatch.setattr(workbooks, "MAX_WORKBOOK_BYTES", 100_000)
    with pytest.raises(InputError, match="Split it"):
        read_texts(path)


def test_a_stray_cell_far_away_is_a_clear_error(tmp_path):
    workbook = Workbook()
    workbook.active["A1"] = "one"
    workbook.active["XFD1048576"] = "stray"
    workbook.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="can't be read as a workbook"):
        read_texts(tmp_path / "a.xlsx")
