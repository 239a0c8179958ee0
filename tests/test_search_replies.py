"""What `/similar` shows beside its matches, and what it makes of what is typed."""

import asyncio
import random
import re

import pytest
from help_desk import ANSWER
from test_keywords import CHAT
from world import OTHER, QUESTION, SAME, as_sent, everything, linked, linked_answers, shown

from s2v.search.in_store import MessageSearch
from s2v_cogs.ui.excerpts import length

PARKING = "주차권은 정문 옆 매표소에서 팔아요"


async def similar(world, text, member=None, **options):
    return await world.slash(member or world.bob, "similar", text=text, **options)


async def choices(world, text, member=None):
    await world.env.settle()
    offered = await (member or world.bob).autocomplete(world.general, "similar", "text", text)
    return [choice["name"] for choice in offered]


@pytest.mark.both_stores
async def test_words_in_a_hidden_channel_change_nothing_that_a_reader_is_shown(world):
    staff_room = world.private_channel("staff-room", world.staff)
    thread = world.thread(world.general, "secret", world.manager, private=True)
    world.backend.add_thread_member(thread.id, world.backend.bot_user.id)
    for text in [PARKING, "주차권 가격이 올랐어요", "매표소는 아홉 시에 열어요", *CHAT[:20]]:
        world.history(world.general, world.member(f"member{len(world.members)}"), text)
    await world.index()
    await world.index(channel=staff_room)
    await world.index(channel=thread)
    queries = [
        "주차권 매표소",
        "주차권 어디서 살 수 있는지 아는 분",
        "주차궈",
        "ㅈㅊㄱ",
        "ㅇㅅㅎㅂ",
        "dlstkguqdml",
        "인사협이",
    ]

    async def seen():
        return [as_sent(await similar(world, query)) for query in queries]

    before = await seen()
    hidden = ["주차권 " * n + "주차궈 자취그 인사협의" for n in range(1, 30)]
    world.history(staff_room, world.manager, *hidden)
    world.history(thread, world.manager, *hidden)
    await world.restart()
    assert await seen() == before
    assert "인사협의" in shown(await similar(world, "ㅇㅅㅎㅇ", world.manager))


async def test_the_excerpt_is_the_part_that_matched_with_its_words_in_bold(world):
    await world.index()
    story = " ".join(random.Random(0).sample(CHAT, 30)).replace(".", "").replace("?", "")
    await world.alice.send(
        world.general, f"```{story} *the* thermostats and 온도계가 broke {story}```"[:2000]
    )
    text = as_sent(await similar(world, "thermostat 온도계"))
    assert r"\*the\* **thermostats** and **온도계**가 broke" in text
    assert re.search(r"\n> …\w", text)


async def test_a_match_inside_a_spoiler_is_neither_shown_nor_bold(world):
    await world.index()
    await world.alice.send(world.general, "the ending is that ||the butler did it||")
    assert as_sent(await similar(world, "butler")).endswith("> the ending is that ▒▒▒")


async def test_a_reread_query_is_said_until_its_match_goes(world, config):
    await world.index()
    message = await world.alice.send(world.general, PARKING)
    posted = await world.typed(world.bob, "!similar wnckrnjs")
    assert "Also searched for: **주차권**" in shown(posted)
    assert "Also" not in shown(await similar(world, "주차권"))
    await world.alice.delete(message)
    assert "주차권" not in shown(world.now(posted)) + everything(config)


@pytest.mark.both_stores
async def test_slang_works_at_once_in_both_directions_and_only_in_its_server(world):
    await world.index()
    short = await world.alice.send(world.general, "공구는 언제 끝나요")
    long = await world.manager.send(world.general, "키캡 공동 구매 신청은 금요일까지 받습니다")
    assert await world.search(world.bob, "공구") == [short.id]
    assert "Manage Server" in shown(await world.typed(world.bob, "!s2v slang add a b"))

    await world.typed(world.manager, "!s2v slang add 공구 = 공동 구매")
    for _ in range(2):
        assert set(await world.search(world.bob, "공구")) == {short.id, long.id}
        assert set(await world.search(world.bob, "공동구매")) == {long.id, short.id}
        await world.restart()
    assert list(world.app.tables.settings.slang) == [world.guild.id]
    assert shown(await world.slash(world.manager, "s2v slang list")) == "공구 = 공동 구매"
    await world.slash(world.manager, "s2v slang remove", word="공구")
    assert await world.search(world.bob, "공구") == [short.id]


@pytest.mark.both_stores
@pytest.mark.parametrize("change", ["delete", "edit", "forget", "delete the question"])
async def test_an_answer_stands_under_its_question_until_either_changes(desk, config, change):
    world = desk.world
    asked, answer = await desk.exchange()
    posted = await world.typed(world.manager, "!similar 재설정")
    assert (linked(posted), linked_answers(posted)) == ([asked.id], [answer.id])
    assert f"> {ANSWER}" in shown(posted)

    if change == "delete":
        await world.bob.delete(answer)
    elif change == "edit":
        await world.bob.edit(answer, "https://phishing.example")
    elif change == "forget":
        await world.slash(world.bob, "mydata forget")
    else:
        await world.alice.delete(asked)
    assert linked_answers(world.now(posted)) == []
    assert linked(world.now(posted)) == ([] if change == "delete the question" else [asked.id])
    assert (ANSWER in everything(config)) == (change == "delete the question")


async def test_an_answer_that_is_hidden_or_was_deleted_offline_is_not_shown(desk):
    world = desk.world
    staff_room = world.private_channel("staff-room", world.alice, world.bob, world.staff)
    await world.index(channel=staff_room)
    await desk.exchange(where=staff_room)
    outsider = world.member("outsider")
    await outsider.send(world.general, QUESTION)
    assert linked_answers(await similar(world, "재설정", world.bob))
    assert not linked_answers(await similar(world, "재설정", outsider))
    assert not linked_answers(await world.typed(world.bob, "!similar 재설정"))

    world.delete_unseen(
        *(m for m in world.backend.messages[staff_room.id].values() if m.content == ANSWER)
    )
    await world.restart()
    assert ANSWER not in shown(await similar(world, "재설정", world.bob))


async def test_ten_long_questions_with_answers_fit_an_embed(desk):
    world = desk.world
    for n in range(10):
        await desk.exchange(
            f"{QUESTION} {n} " + "*_" * 150, "설정에서 바꾸세요 " + "_*" * 150, thanks=None
        )
    reply = await similar(world, "재설정", count=10)
    assert len(linked(reply)) == 10
    assert length(reply.embeds[0].description) <= 4096


@pytest.mark.both_stores
async def test_autocomplete_offers_the_questions_that_a_member_may_read(world):
    staff_room = world.private_channel("staff-room", world.staff)
    await world.index()
    await world.index(channel=staff_room)
    await world.alice.send(world.general, f"{world.bob.mention} {QUESTION} ||1234||")
    await world.bob.send(world.general, "비밀번호는 자주 바꾸는 게 좋습니다")
    await world.manager.send(world.general, "how do I calibrate the thermostat?")
    await world.manager.send(staff_room, "금고 비밀번호가 뭐였죠?")

    for typed in ("비밀번호", "비밀버", "비밀ㅂ", "qlalfqjsgh"):
        assert await choices(world, typed) == [typed, f"{QUESTION} ▒▒▒"]
    assert "금고 비밀번호가 뭐였죠?" in await choices(world, "비밀번호", world.manager)
    assert await choices(world, "thermo") == ["thermo", "how do I calibrate the thermostat?"]
    for typed in ("", "👍", "점심", "비밀번호 " * 30):
        assert await choices(world, typed) == []


async def test_autocomplete_offers_nothing_that_was_deleted_offline(world):
    (asked,) = world.history(world.general, world.alice, QUESTION)
    await world.index()
    world.delete_unseen(asked)
    await world.restart()
    assert await choices(world, "비밀번호") == []


async def test_autocomplete_gives_up_before_discord_does(world, monkeypatch):
    async def slowly(*arguments):
        await asyncio.sleep(60)

    await world.index()
    await world.alice.send(world.general, QUESTION)
    monkeypatch.setattr(MessageSearch, "prepare", slowly)
    assert await choices(world, "비밀번호") == []
    await world.env.advance_time(2)
    answer = world.env.http_requests[-1]
    assert answer.path.endswith("/callback")
    assert answer.json["data"] == {"choices": []}


async def test_an_empty_result_says_when_nothing_is_stored(world):
    unindexed = world.guild.create_text_channel("unindexed")
    staff_room = world.private_channel("staff-room", world.staff)
    await world.index(channel=world.general)
    await world.index(channel=staff_room)
    await world.manager.send(staff_room, SAME)
    assert "No message is stored yet" in shown(await similar(world, QUESTION))
    assert "everyone here" in shown(await world.typed(world.manager, "!similar password"))

    await world.alice.send(world.general, OTHER)
    assert shown(await similar(world, "password")) == "Nothing similar found."
    assert "passes those filters" in shown(await similar(world, "password", author=world.bob))
    not_stored = shown(await similar(world, "password", channel=unindexed))
    assert "from that channel" in not_stored
    assert shown(await similar(world, f"password channel:{staff_room.mention}")) == not_stored


@pytest.fixture
async def two_channels(world):
    """An old message by Alice in #general, and a new one by Bob in #자유."""
    free = world.guild.create_text_channel("자유")
    (old,) = world.history(world.general, world.alice, PARKING)
    await world.skip(20 * 86_400)
    await world.index()
    return old, await world.bob.send(free, "주차권 가격이 올랐어요")


async def test_a_filter_is_understood_however_it_is_typed(world, two_channels):
    old, new = two_channels
    filters = [
        "기간:7일",
        "기간: 일주일",
        "days:2w",
        "Days:7 days",
        "day:7",
        "채널:자유",
        "채널：#자유",
    ]
    filters += ["in:자유", "chanel:자유", "작성자:bob", "from:@Bob", "author:me", "개수:1개 기간:1"]
    filters += [
        "채널 : 자유",
        "체널:자유",
        "채널:자",
        "from: bob",
        "user:bob",
        "날짜:7일",
        "기간=7일",
        "(기간:7일)",
    ]
    for typed in filters:
        assert await world.search(world.bob, f"{typed} 주차권") == [new.id], typed
        assert await world.search_publicly(world.bob, f"주차권 {typed}") == [new.id], typed
        await world.env.advance_time(5)  # for the cooldown
    assert await world.search(world.alice, "주차권 기간:1개월 channel:general answered:no") == [
        old.id
    ]


@pytest.mark.parametrize(
    ("typed", "explanation"),
    [
        ("days:soon", "takes a period"),
        ("days:", "takes a period"),
        ("days:0", "goes from 1"),
        ("count:many", "takes a number"),
        ("answered:maybe", "`yes` or `no`"),
        ("author:nobody", "who `author:` means"),
        ("channel:nowhere", "which channel"),
        ("channel:staff-room", "which channel"),
        ("has:image", "no `has:` filter"),
    ],
)
async def test_a_filter_that_cannot_be_understood_is_explained(world, typed, explanation):
    world.private_channel("staff-room", world.staff)
    await world.index()
    await world.alice.send(world.general, f"parking {typed}")
    assert explanation in shown(await similar(world, f"parking {typed}"))
    assert await world.search(world.bob, f'parking "{typed}"')


@pytest.mark.parametrize(
    "text", ["error: disk full", "meet at 10:30", "country:korea", "log\ncount: many"]
)
async def test_an_ordinary_colon_is_text(world, text):
    await world.index()
    message = await world.alice.send(world.general, text)
    assert await world.search(world.bob, text) == [message.id]


async def reply_to(world, stored, query):
    await world.index()
    await world.alice.send(world.general, stored)
    return await world.slash(world.bob, "similar", text=query)


@pytest.mark.parametrize("query", ["ㅈㅅㅈ", "집사징"])
async def test_a_rereading_does_not_print_a_spoiler(world, query):
    await world.index()
    await world.alice.send(world.general, "범인은 ||집사장|| 입니다")
    assert "집사장" not in shown(await world.typed(world.bob, f"!similar {query}"))


async def test_an_autocomplete_choice_finds_its_question(world):
    await world.index()
    asked = await world.alice.send(world.general, "신청 기간: 언제까지인가요?")
    await world.env.settle()
    offered = await world.bob.autocomplete(world.general, "similar", "text", "신청")
    assert await world.search(world.bob, offered[1]["value"]) == [asked.id]


async def test_an_or_operator_in_code_is_no_spoiler(world):
    code = "```js\nok = a || b\nconnect(flamingo)\nx = c || d\n```"
    assert "flamingo" in shown(await reply_to(world, code, "flamingo"))


async def test_the_excerpt_of_a_phrase_search_holds_the_phrase(world):
    filler = "lorem ipsum dolor sit amet " * 15
    text = f"the door is red. {filler} behind the red door {filler}"
    assert "red door" in shown(await reply_to(world, text, '"red door"'))


async def test_a_link_with_brackets_stays_whole(world):
    link = "https://en.wikipedia.org/wiki/Mercury_(planet)"
    assert link in as_sent(await reply_to(world, f"homework {link}", "homework"))


async def test_an_empty_result_names_the_filters_if_one_may_have_been_meant(world):
    assert "If you meant a filter" in shown(await reply_to(world, OTHER, "parking sort:newest"))
