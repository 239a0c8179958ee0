"""Read KakaoTalk's text exports, from Android, iOS and Windows, in Korean and English.

    Android   2024년 3월 1일 오후 8:10, 홍길동 : 안녕     March 1, 2024, 8:10 PM, Ann : hi
    iOS       2024. 3. 1. 오후 8:10, 홍길동 : 안녕        Mar 1, 2024 at 8:10 PM, Ann : hi
    Windows   [홍길동] [오후 8:10] 안녕                   [Ann] [8:10 PM] hi

A Mac exports a table, which `columns.py` knows.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile

from s2v.files.rows import Fields, Listing, Row, message_details, one_a_line
from s2v.files.text_file import TextFile

_HALF_OF_DAY = r"(?:오전|오후|[AaPp]\.?[Mm]\.?)"
_TIME = rf"(?:{_HALF_OF_DAY}\s?)?\d\d?:\d\d(?::\d\d)?(?:\s?{_HALF_OF_DAY})?"
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_DATE = (
    r"(?:\d{4}년 \d\d?월 \d\d?일"
    r"|\d{4}\. ?\d\d?\. ?\d\d?\.?"
    rf"|{_MONTH} \d\d?, \d{{4}}"
    rf"|\d\d? {_MONTH} \d{{4}})"
)
_DATE_AND_TIME = rf"(?:{_DATE}(?:,| at)? {_TIME}|{_TIME}, {_DATE})"
_DAY = rf"(?:[A-Z][a-z]+day,? {_DATE}|{_DATE} (?:\w요일|[A-Z][a-z]+day))"

_TITLE = re.compile(r"카카오톡 대화|KakaoTalk Chats|^Talk_")
_SAVED_DATE = re.compile(r"(?:저장한 날짜|Date Saved) ?: .*")
_PHONE_MESSAGE = re.compile(rf"(?P<time>{_DATE_AND_TIME}), (?P<author>.*?) :(?: (?P<text>.*))?")
_PHONE_NOTICE = re.compile(rf"{_DATE_AND_TIME}(?:[,:] .*)?|{_DAY}")
"""A line that starts a day, or has a time but no writer."""
_WINDOWS_MESSAGE = re.compile(rf"\[(?P<author>.*?)\] \[(?P<time>{_TIME})\](?: (?P<text>.*))?")
_WINDOWS_DAY = re.compile(rf"-{{5,}} ?(?P<day>{_DAY}|{_DATE}) ?-{{5,}}")
_TITLE_LINES = 4

_NOTICE = re.compile(
    r".+님이 (?:들어왔습니다|나갔습니다)\.(?:타인, 기관 등의 사칭.*|운영정책을.*)?"
    r"|.+님을 (?:초대했습니다|초대하였습니다|내보냈습니다)\."
    r"|.+님이 부?방장(?:이 되었습니다|에서 해제되었습니다)\."
    r"|.*관리자가 메시지를 가렸습니다\."
    r"|삭제된 메시지입니다\.|메시지가 삭제되었습니다\."
    r"|운영정책을 위반한 메시지로 신고 접수 시.*"
    r"|.+ (?:joined|left) this chatroom\."
    r"|This message (?:was|has been) deleted\.|The message has been deleted\."
)
"""What KakaoTalk itself says. On a PC, nothing else tells it from a message's next line."""
_PLACEHOLDER = re.compile(
    r"사진(?: \d+장)?|동영상|\(?이모티콘\)?|음성메시지|<(?:사진|동영상) 읽지 않음>"
    r"|Photo|<Photo>|\d+ photos|[Vv]ideos?|\(?Emoticons?\)?|Voice Note"
    r"|[0-9a-f]{32,}\.\w{3,4}"  # an attachment that was exported beside the text
)


@dataclass
class _Message:
    """A message as its lines are gathered."""

    author: str
    time: str
    day_line: str
    """On Windows, the line above it that gives its date."""
    texts: list[str]
    saved_lines: list[str]


def is_export(head: str) -> bool:
    """Say whether a file starts as an export does, or as a part that was cut from one."""
    lines = [line.strip() for line in head.splitlines() if line.strip()]
    first_line = lines[0]
    if _PHONE_MESSAGE.fullmatch(first_line):
        return True
    if message := _WINDOWS_MESSAGE.fullmatch(first_line):
        return bool(re.search(_HALF_OF_DAY, message["time"]))  # a log has "[INFO] [12:30]"
    # A note may start with a date too, so there must be another sign.
    has_saved_date = any(map(_SAVED_DATE.fullmatch, lines[:_TITLE_LINES]))
    if has_saved_date and _TITLE.search(first_line):
        return True
    starts_a_day = _WINDOWS_DAY.fullmatch(first_line) or _PHONE_NOTICE.fullmatch(first_line)
    return bool(has_saved_date or starts_a_day) and any(map(_message_start, lines))


def is_written(text: str) -> bool:
    """Say whether a member wrote a message's text. KakaoTalk writes "사진" for a photo."""
    composed = unicodedata.normalize("NFC", text)
    return not _PLACEHOLDER.fullmatch(composed) and not _NOTICE.fullmatch(composed)


def read_export(file: TextFile, column: str | None) -> Listing:
    """List the messages. `column` is unused: every reader takes the same arguments."""

    def rows() -> Iterator[Row]:
        for message in _messages(file.lines()):
            row = _row(message)
            if is_written(row.text):
                yield row

    def rewrite(kept: Iterable[Row]) -> Iterator[str]:
        yield from takewhile(_is_title, islice(file.lines(), _TITLE_LINES))
        last_day_line = ""
        for row in kept:
            day_line = row.fields["day_line"] if row.fields else ""
            if day_line != last_day_line:
                yield day_line
                last_day_line = day_line
            yield from one_a_line([row])

    return Listing(rows, rewrite)


def _message_start(line: str) -> re.Match[str] | None:
    return _PHONE_MESSAGE.fullmatch(line) or _WINDOWS_MESSAGE.fullmatch(line)


def _is_title(saved_line: str) -> bool:
    line = saved_line.strip()
    return not _message_start(line) and not _WINDOWS_DAY.fullmatch(line)


def _messages(saved_lines: Iterable[str]) -> Iterator[_Message]:
    """Yield each message, with the lines that continue it."""
    message = None
    day_line = ""
    # Once the device is known, a line in the other's form is text that someone pasted.
    patterns = [_PHONE_MESSAGE, _WINDOWS_MESSAGE]
    for saved in saved_lines:
        line = saved.rstrip().lstrip("\ufeff")
        start = next(filter(None, (pattern.fullmatch(line) for pattern in patterns)), None)
        is_day = _WINDOWS_MESSAGE in patterns and _WINDOWS_DAY.fullmatch(line)
        is_phone_notice = _PHONE_MESSAGE in patterns and _PHONE_NOTICE.fullmatch(line)
        if not (start or is_day or is_phone_notice or _NOTICE.fullmatch(line)):
            if message:
                message.texts.append(line)
                message.saved_lines.append(saved)
            continue
        if message:
            yield message
            message = None
        if is_day:
            day_line = saved
        elif start:
            patterns = [start.re]
            message = _Message(
                author=start["author"],
                time=start["time"],
                day_line=day_line,
                texts=[start["text"] or ""],
                saved_lines=[saved],
            )
    if message:
        yield message


def _row(message: _Message) -> Row:
    day = message.day_line.strip().strip("- ")
    return Row(
        text="\n".join(message.texts).strip(),
        details=message_details(author=message.author, date=f"{day} {message.time}".strip()),
        fields=Fields([("day_line", message.day_line)]),
        saved="".join(message.saved_lines),
    )
