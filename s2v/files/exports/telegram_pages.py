"""Read the HTML that Telegram Desktop exports by default: messages.html, messages2.html, …"""

import re
from collections.abc import Iterator
from html.parser import HTMLParser

from s2v.files.rows import Listing, Row, as_json_lines, message_details
from s2v.files.text_file import TextFile

_PAGE = re.compile(r'\s*<.*?<div class="(?:page_body chat_page|message default\b)', re.DOTALL)


def is_page(head: str) -> bool:
    """Say whether a file starts as a page of messages."""
    return bool(_PAGE.match(head))


def read_page(file: TextFile, column: str | None) -> Listing:
    """List the messages. `column` is unused: every reader takes the same arguments."""

    def rows() -> Iterator[Row]:
        parser = _MessageParser()
        parser.feed(file.read())
        return iter(parser.rows)

    return Listing(rows, as_json_lines)


class _MessageParser(HTMLParser):
    """Gathers each message's text, under the author and date that came last before it.

    A run of messages by one person names them only once.
    """

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Row] = []
        self._open_classes: list[str] = []
        self._forward_depth = 0
        self._pieces: list[str] = []
        self._author = ""
        self._date: str | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "br":
            self._pieces.append("\n")
        if tag != "div":
            return
        attributes = dict(attrs)
        classes = attributes.get("class") or ""
        self._open_classes.append(classes)
        self._pieces = []
        if classes == "forwarded body":
            self._forward_depth += 1
        if classes == "pull_right date details":
            self._date = attributes.get("title")

    def handle_data(self, data: str) -> None:
        self._pieces.append(data)

    def handle_endtag(self, tag: str) -> None:
        if tag != "div" or not self._open_classes:
            return
        classes = self._open_classes.pop()
        content = "".join(self._pieces).strip()
        self._pieces = []
        if classes == "forwarded body":
            self._forward_depth -= 1
        elif classes == "from_name" and not self._forward_depth:
            self._author = content
        elif classes == "text":
            self.rows.append(Row(content, message_details(author=self._author, date=self._date)))
