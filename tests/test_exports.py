"""Chat exports give only what people wrote. All texts are model-written."""

import json

import pytest

from s2v.errors import InputError
from s2v.files import open_listing, read_texts

SAID = ["배고프다", "준비물 : 우산\n\n2024년 3월 2일 9:00에 만나", "see you [at] 3 : 30"]
KAKAOTALK = {
    "android, korean": (
        "모임 3 님과 카카오톡 대화\n저장한 날짜 : 2024년 3월 2일 오전 9:00\n\n\n"
        "2024년 3월 1일 오후 8:10\n2024년 3월 1일 오후 8:10, 길동님이 영희님을 초대했습니다.\n",
        "2024년 3월 1일 오후 8:10, 길동 : {}\n",
        "\n2024년 3월 2일 오전 8:00\n",
        "2024년 3월 1일 오후 8:10",
    ),
    "android, english": (
        "KakaoTalk Chats with Ann\nDate Saved : March 2, 2024, 9:00 AM\n\n",
        "March 1, 2024, 8:10 PM, 길동 : {}\n",
        "March 1, 2024, 8:11 PM, Ann left this chatroom.\n",
        "March 1, 2024, 8:10 PM",
    ),
    "android, time first": (
        "KakaoTalk Chats with Ann\nDate Saved : 9:00am, March 2, 2024\n\n\n8:10pm, March 1, 2024\n",
        "8:10pm, March 1, 2024, 길동 : {}\n",
        "8:11pm, March 1, 2024, Ann invited Bo.\n8:11pm, March 1, 2024, Bo : <Photo>\n",
        "8:10pm, March 1, 2024",
    ),
    "ios, korean": (
        "Talk_2024.3.2 09:00-1.txt\n저장한 날짜 : 2024. 3. 2. 09:00\n\n\n2024년 3월 1일 금요일\n",
        "2024. 3. 1. 20:10, 길동 : {}\n",
        "2024. 3. 1. 20:11: 영희님이 나갔습니다.\n\n2024년 3월 2일 토요일\n",
        "2024. 3. 1. 20:10",
    ),
    "ios, english": (
        "Talk_2024.3.2 09:00-1.txt\nDate Saved : Mar 2, 2024 at 9:00\u202fAM\n\n",
        "Mar 1, 2024 at 8:10\u202fPM, 길동 : {}\n",
        "\nSaturday, March 2, 2024\n",
        "Mar 1, 2024 at 8:10\u202fPM",
    ),
    "windows, korean": (
        "모임 님과 카카오톡 대화\n저장한 날짜 : 2024-03-02 09:00:00\n\n"
        "--------------- 2024년 3월 1일 금요일 ---------------\n",
        "[길동] [오후 8:10] {}\n",
        "영희님이 들어왔습니다.\n",
        "2024년 3월 1일 금요일 오후 8:10",
    ),
    "windows, english": (
        "Ann with KakaoTalk Chats\nDate Saved : 2024-03-02 09:00:00\n\n"
        "--------------- Friday, March 1, 2024 ---------------\n",
        "[길동] [8:10 PM] {}\n",
        "Ann joined this chatroom.\n",
        "Friday, March 1, 2024 8:10 PM",
    ),
    "pasted from a pc": ("", "[길동] [오후 8:10] {}\n", "", "오후 8:10"),
    "mac": (
        "Date,User,Message\n",
        '2024-03-01 20:10:00,"길동","{}"\n',
        '2024-03-01 20:11:00,"영희","영희님이 나갔습니다."\n',
        "2024-03-01 20:10:00",
    ),
}


def save(folder, name, content, encoding="utf-8", newline=""):
    if not isinstance(content, str):
        content = json.dumps(content)
    (folder / name).write_text(content, encoding, newline=newline)
    return folder / name


def written_back(path, keep):
    """Return the rows of the file that `s2v filter` would write, were these rows kept."""
    listing = open_listing(path)
    kept = [row for number, row in enumerate(listing.rows()) if number in keep]
    name = "kept.jsonl" if path.suffix == ".html" else f"kept{path.suffix}"
    return read_texts(save(path.parent, name, "".join(listing.rewrite(kept))))


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
@pytest.mark.parametrize("device", KAKAOTALK)
def test_kakaotalk_gives_whole_messages_without_dates_names_or_notices(
    tmp_path, device, encoding, newline
):
    title, message, notice, date = KAKAOTALK[device]
    content = title + notice.join(map(message.format, [*SAID, "사진 3장", "Emoticons"]))
    path = save(tmp_path, "chat.csv" if device == "mac" else "chat.txt", content, encoding, newline)
    rows = read_texts(path)
    assert [row.text.replace("\r", "") for row in rows] == SAID
    assert rows[0].details == {"author": "길동", "date": date}
    [kept] = written_back(path, keep=[1])
    assert (kept.text, kept.details) == (rows[1].text, rows[1].details)


def test_a_pc_chat_pasted_into_a_phone_message_stays_in_that_message(tmp_path):
    text = "이거 봐\n[영희] [오후 1:00] 점심 먹자"
    path = save(tmp_path, "chat.txt", f"2024년 3월 1일 오후 8:10, 길동 : {text}\n")
    assert [row.text for row in read_texts(path)] == [text]


@pytest.mark.parametrize(
    "lines",
    [
        ["[INFO] [12:30] started", "[WARN] [12:31] slow"],
        ["Shopping", "Date Saved : Monday", "milk", "eggs"],
        ["----- 2024-03-01 -----", "bought milk", "fed the cat"],
        ["2024-03-01 12:30, status : ok", "restarted by hand"],
    ],
)
def test_a_log_or_a_note_that_resembles_a_chat_is_read_by_line(tmp_path, lines):
    assert [row.text for row in read_texts(save(tmp_path, "a.txt", "\n".join(lines)))] == lines


def test_slack_gives_members_messages_as_they_were_shown(tmp_path):
    def message(text, **more):
        return {"type": "message", "user": "U1", "text": text, "ts": "1709323800.000200", **more}

    marked_up = "<!here> a &lt; b &amp;amp; <#C1|help> <https://a.example/x|the guide>"
    day = [
        message("<@U1> has joined the channel", subtype="channel_join"),
        message(marked_up, user_profile={"display_name": "", "real_name": "Ann Lee"}),
        message("build passed", bot_id="B1"),
        message("see <https://a.example|a.example>", subtype="thread_broadcast"),
    ]
    path = save(tmp_path, "2024-03-01.json", day)
    first, second = read_texts(path)
    assert first.text == "@here a < b &amp; #help the guide (https://a.example/x)"
    assert first.details == {"author": "Ann Lee", "date": "2024-03-01T20:10:00+00:00"}
    assert second.text == "see https://a.example"
    assert [row.text for row in written_back(path, keep=[1])] == [second.text]


def telegram_chat(*texts):
    messages = [{"id": 1, "type": "service", "action": "pin_message", "text": "pinned"}]
    for number, text in enumerate(texts, start=2):
        date = "2024-03-01T20:10:00"
        messages.append(
            {"id": number, "type": "message", "date": date, "from": "Ann", "text": text}
        )
    return {"name": "Club", "type": "private_group", "id": 7, "messages": messages}


@pytest.mark.parametrize("is_whole_account", [False, True])
def test_telegram_json_gives_texts_with_their_formatted_pieces(tmp_path, is_whole_account):
    formatted = ["read ", {"type": "bold", "text": "this"}, " first"]
    export = telegram_chat("안녕", "", formatted)
    if is_whole_account:
        export = {
            "about": "Here is the data you requested.",
            "chats": {"list": [telegram_chat("안녕", "")]},
            "left_chats": {"list": [telegram_chat(formatted)]},
        }
    path = save(tmp_path, "result.json", export)
    rows = read_texts(path)
    assert [row.text for row in rows] == ["안녕", "read this first"]
    assert rows[0].details == {"author": "Ann", "date": "2024-03-01T20:10:00"}
    assert [row.text for row in written_back(path, keep=[1])] == ["read this first"]


def test_a_damaged_telegram_message_is_a_clear_error(tmp_path):
    with pytest.raises(InputError, match="Telegram export, but has a damaged message"):
        read_texts(save(tmp_path, "result.json", telegram_chat([5])))


TELEGRAM_PAGE = """<!DOCTYPE html>
<div class="page_header"><div class="text bold">Club</div></div>
<div class="page_body chat_page"><div class="history">
<div class="message service"><div class="body details">1 March 2024</div></div>
<div class="message default clearfix"><div class="body">
 <div class="pull_right date details" title="01.03.2024 20:10:00">20:10</div>
 <div class="from_name">
Ann
 </div>
 <div class="forwarded body">
  <div class="from_name">News <span class="date details">01.01.2024</span></div>
  <div class="text">
a &lt; b<br>read <a href="https://a.example">this</a>
  </div>
 </div>
</div></div>
<div class="message default clearfix joined"><div class="body">
 <div class="pull_right date details" title="01.03.2024 20:11:00">20:11</div>
 <div class="reply_to details">In reply to <a href="#go_to_message2">this message</a></div>
 <div class="text">안녕</div>
</div></div>
</div></div>
"""


def test_telegram_html_gives_texts_without_markup(tmp_path):
    path = save(tmp_path, "messages.html", TELEGRAM_PAGE)
    rows = read_texts(path)
    assert [row.text for row in rows] == ["a < b\nread this", "안녕"]
    assert rows[1].details == {"author": "Ann", "date": "01.03.2024 20:11:00"}
    assert [row.text for row in written_back(path, keep=[1])] == ["안녕"]
