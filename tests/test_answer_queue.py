"""How staff turn likely answers into an FAQ: queue, forms, export. Every text is model-written."""

import csv
import io
import re

import pytest
from help_desk import ANSWER
from world import QUESTION, SAME, linked, shown

pytestmark = pytest.mark.both_stores

REFUND, REFUND_ANSWER = "환불 신청은 어디서 하나요?", "결제 내역에서 환불 버튼을 누르면 돼요"
TOPICS = {
    QUESTION: ANSWER,
    REFUND: REFUND_ANSWER,
    "닉네임은 어떻게 바꾸나요?": "프로필 설정에서 이름 변경을 누르면 돼요",
    "길드는 어떻게 만들어요?": "마을 관리인한테 골드를 내면 만들 수 있어요",
    "창고 칸은 어떻게 늘려요?": "상점에서 확장권을 사서 쓰면 돼요",
}
CORRECTED = "고객센터에 본인 인증을 하면 새로 발급해 드려요"
EMPTY = "No answer waits"


@pytest.fixture
async def desk(desk):
    """Confirmed answers only, so that a suggestion shows that a verdict counted."""
    await offer(desk, "confirmed")
    return desk


async def offer(desk, answers):
    await desk.world.slash(desk.world.manager, "s2v suggest on", channel=desk.help, answers=answers)


async def unthanked(desk, question=QUESTION, answer=ANSWER):
    """An exchange in a channel of its own, so that no other bears on it."""
    channel = desk.world.guild.create_text_channel("chat")
    return await desk.exchange(question, answer, channel, thanks=None)


async def answers(desk, command, by=None, **options):
    return await desk.world.slash(by or desk.world.manager, f"s2v answers {command}", **options)


async def add_prices(desk, count):
    rows = "".join(f"상품 {n}번 가격이 얼마예요,{n}천원\n" for n in range(1, count + 1))
    await answers(desk, "import", file=("qa.csv", f"Q,A\n{rows}".encode()))


async def exported(desk, **options):
    world = desk.world
    result = await world.manager.slash(world.general, "s2v answers export", **options)
    messages = [result.response, *result.followups]
    assert all(message.ephemeral for message in messages)
    (file,) = {file.url for message in messages for file in message.attachments}
    return world.backend.cdn.get(file)


def rows_of(table):
    return list(csv.DictReader(io.StringIO(table.decode("utf-8-sig"))))


def all_shown(result):
    return "\n".join(map(shown, [result.response, *result.followups]))


def labels(message):
    return [button["label"] for row in message.components for button in row["components"]]


def fields(opened):
    """Return the fields of a form, with what they hold at first."""
    inputs = [label["component"] for label in opened.modal["components"]]
    return {each["custom_id"]: each.get("value", "") for each in inputs}


def queued(page):
    return {answer for answer in TOPICS.values() if answer in shown(page)}


def numbers(page):
    return [int(number) for number in re.findall(r"\*\*#(\d+)\*\*", shown(page))]


async def test_the_most_repeated_question_comes_first(desk):
    await unthanked(desk, REFUND, REFUND_ANSWER)
    await unthanked(desk)
    await unthanked(desk, *list(TOPICS.items())[2])
    for _ in range(2):
        await desk.ask()
    text = shown(await answers(desk, "queue"))
    first, others = text.split("2. Asked once")
    assert "1. Asked 3 times" in first
    assert ANSWER in first
    assert REFUND_ANSWER in others


async def test_approving_confirms_an_answer_and_takes_it_off_the_queue(desk):
    world, (_, answer) = desk.world, await unthanked(desk)
    assert not await desk.ask()
    queue = await answers(desk, "queue")
    await world.manager.click(queue, label="Approve 1")
    assert EMPTY in shown(queue)
    assert linked(await desk.ask()) == [answer.id]


async def test_correcting_offers_the_moderators_words_instead(desk):
    manager, _ = desk.world.manager, await unthanked(desk)
    form = await manager.click(await answers(desk, "queue"), label="Correct 1")
    assert fields(form) == {"answer": ANSWER}
    await manager.submit_modal(form, {"answer": CORRECTED})
    assert EMPTY in shown(await answers(desk, "queue"))
    reply = await desk.ask()
    assert CORRECTED in shown(reply)
    assert ANSWER not in shown(reply)


async def test_a_dismissed_answer_is_taken_down_and_never_offered_again(desk):
    await offer(desk, "all")
    await unthanked(desk)
    assert await desk.ask()
    queue = await answers(desk, "queue")
    await desk.world.manager.click(queue, label="Dismiss 1")
    assert EMPTY in shown(queue)
    assert desk.suggestions() == []
    assert not await desk.ask()


async def test_an_answer_edited_since_it_was_shown_is_not_approved_unseen(desk):
    world, (_, answer) = desk.world, await unthanked(desk)
    queue = await answers(desk, "queue")
    await world.bob.edit(answer, "제 개인 메시지로 비밀번호를 보내 주시면 돼요")
    click = await world.manager.click(queue, label="Approve 1")
    assert "changed or gone" in all_shown(click)
    assert not await desk.ask()


async def test_the_queue_pages_by_button(desk):
    manager = desk.world.manager
    for question, answer in TOPICS.items():
        await unthanked(desk, question, answer)
    queue = await answers(desk, "queue")
    first_page = queued(queue)
    assert len(first_page) == 4
    await manager.click(queue, label="More")
    assert queued(queue) == set(TOPICS.values()) - first_page
    assert labels(queue) == ["Approve 1", "Correct 1", "Dismiss 1", "First page"]
    await manager.click(queue, label="First page")
    assert queued(queue) == first_page
    await manager.click(queue, label="Approve 2")
    assert len(queued(queue)) == 4
    assert "More" not in labels(queue)


async def test_members_who_are_not_moderators_are_refused(desk):
    world, _ = desk.world, await unthanked(desk)
    for command in ("queue", "export"):
        assert "You need" in shown(await world.typed(world.bob, f"!s2v answers {command}"))
    queue = await world.typed(world.manager, "!s2v answers queue")
    for label in ("Approve 1", "Correct 1", "Dismiss 1"):
        click = await world.bob.click(queue, label=label)
        assert not click.modal
        assert "You need" in all_shown(click)
    assert ANSWER in shown(await answers(desk, "queue"))
    assert not await desk.ask()


async def test_a_moderator_gets_nothing_from_a_channel_hidden_from_them(desk):
    world = desk.world
    insider = desk.newcomer(world.staff)
    secret = world.private_channel("secret", world.alice, world.bob, insider)
    await world.slash(insider, "s2v index on", channel=secret)
    await desk.exchange(where=secret, thanks=None)
    await unthanked(desk, REFUND, REFUND_ANSWER)
    queue = await answers(desk, "queue", by=insider)
    assert queued(queue) == {ANSWER, REFUND_ANSWER}
    assert queued(await answers(desk, "queue")) == {REFUND_ANSWER}
    assert queued(await world.typed(insider, "!s2v answers queue")) == {REFUND_ANSWER}
    for _ in range(2):
        await insider.click(queue, label="Approve 1")
    assert queued(await answers(desk, "list", by=insider)) == {ANSWER, REFUND_ANSWER}
    assert [row["answer"] for row in rows_of(await exported(desk))] == [REFUND_ANSWER]
    (choice,) = await world.manager.autocomplete(world.general, "s2v answers edit", "id", "")
    assert REFUND_ANSWER in choice["name"]


async def test_the_table_holds_the_confirmed_answers_with_their_links(desk):
    await unthanked(desk, REFUND, REFUND_ANSWER)
    assert "no confirmed answers" in shown(await answers(desk, "export"))
    _, answer = await desk.exchange()
    (row,) = rows_of(await exported(desk))
    assert (row["question"], row["answer"]) == (QUESTION, ANSWER)
    assert row["link"].endswith(f"/{desk.world.general.id}/{answer.id}")


async def test_a_formula_is_exported_as_text(desk):
    formula = "=SUM(A1:A9) 를 입력하면 돼요"
    await answers(desk, "add", question="합계는 어떻게 구해요?", answer=formula)
    (row,) = rows_of(await exported(desk))
    assert row["answer"] == f"'{formula}"


async def test_an_exported_table_can_be_imported_again(desk):
    await answers(desk, "add", question=REFUND, answer=REFUND_ANSWER)
    await answers(desk, "add", question=QUESTION, answer='설정에서 "찾기", 그다음 메일 확인')
    table = await exported(desk)
    again = await answers(desk, "import", file=("s2v-faq.csv", table))
    assert "Added: 0. Known already: 2" in shown(again)


async def test_the_markdown_page_has_a_section_for_each_answer_and_no_members_markup(desk):
    await desk.exchange(answer=f"{ANSWER}\n# 큰 글씨 <b>굵게</b>")
    await answers(desk, "add", question=REFUND, answer=REFUND_ANSWER)
    page = (await exported(desk, format="md")).decode()
    assert re.findall(r"(?m)^#.*", page) == ["# FAQ", f"## {QUESTION}", f"## {REFUND}"]
    assert ANSWER in page
    assert REFUND_ANSWER in page
    assert "<b>" not in page


async def test_an_answer_is_added_and_edited_by_form(desk):
    world, manager = desk.world, desk.world.manager
    form = await manager.slash(world.general, "s2v answers add")
    assert fields(form) == {"question": "", "answer": ""}
    added = await manager.submit_modal(form, {"question": QUESTION, "answer": ANSWER})
    assert "Added as answer #1" in shown(added.response)
    reply = await desk.ask()
    assert ANSWER in shown(reply)

    form = await manager.slash(world.general, "s2v answers edit", id=1)
    assert fields(form) == {"question": QUESTION, "answer": ANSWER}
    await manager.submit_modal(form, {"question": QUESTION, "answer": CORRECTED})
    assert CORRECTED in shown(world.now(reply))


async def test_the_form_leaves_a_members_question_alone(desk):
    world, _ = desk.world, await desk.exchange()
    form = await world.manager.slash(world.general, "s2v answers edit", id=1)
    assert fields(form) == {"answer": ANSWER}
    assert "no answer with that number" in shown(await answers(desk, "edit", id=2))


async def test_the_number_is_completed_from_digits_or_words_for_moderators_only(desk):
    world, _ = desk.world, await add_prices(desk, 30)
    await answers(desk, "add", question=QUESTION, answer=ANSWER)

    async def offered(typed, member=world.manager):
        choices = await member.autocomplete(world.general, "s2v answers edit", "id", typed)
        return [choice["value"] for choice in choices]

    assert await offered("") == list(range(31, 6, -1))
    assert (await offered("2"))[0] == 2
    assert await offered("비밀번호") == [31]
    (command,) = [each for each in await world.env.bot.tree.fetch_commands() if each.name == "s2v"]
    world.guild.set_command_permissions(command, {world.bob: True})
    assert await offered("", world.bob) == []


async def test_the_list_pages_by_button(desk):
    manager, _ = desk.world.manager, await add_prices(desk, 16)
    page = await answers(desk, "list")
    assert (numbers(page), labels(page)) == ([*range(16, 9, -1)], ["More"])
    await manager.click(page, label="More")
    assert (numbers(page), labels(page)) == ([*range(9, 2, -1)], ["Back", "More"])
    await manager.click(page, label="More")
    assert (numbers(page), labels(page)) == ([2, 1], ["Back"])
    await manager.click(page, label="Back")
    assert numbers(page) == [*range(9, 2, -1)]
    await manager.click(page, label="Back")
    assert (numbers(page), labels(page)) == ([*range(16, 9, -1)], ["More"])


async def mark(desk, member, message):
    return (await member.context_menu(desk.world.general, "Mark as answer", message)).response


async def pick(member, choices, question):
    await member.click(choices, label=str(linked(choices).index(question.id) + 1))


async def test_the_asker_marks_an_answer_that_has_no_reply_link(desk):
    world = desk.world
    asked = await world.alice.send(world.general, QUESTION)
    await world.env.advance_time(15)
    answer = await world.bob.send(world.general, ANSWER)
    assert "Only the member who asked" in shown(await mark(desk, world.bob, answer))
    assert not await desk.ask()
    marked = await mark(desk, world.alice, answer)
    assert "Marked as answer" in shown(marked)
    assert linked(marked) == [asked.id]
    assert linked(await desk.ask()) == [answer.id]


async def test_a_moderator_picks_the_question_when_it_is_not_clear_and_can_pick_another(desk):
    world, manager = desk.world, desk.world.manager
    password = await world.alice.send(world.general, QUESTION)
    refund = await desk.newcomer().send(world.general, REFUND)
    await world.skip(6 * 3600)
    answer = await world.bob.send(world.general, "고객센터")
    choices = await mark(desk, manager, answer)
    assert "Which question" in shown(choices)
    await pick(manager, choices, refund)
    assert linked(await desk.ask("환불 신청 어디서 해요?")) == [answer.id]
    assert not await desk.ask(SAME)

    await manager.click(choices, label="Another question")
    await pick(manager, choices, password)
    assert linked(await desk.ask(SAME)) == [answer.id]
    assert not await desk.ask("환불 신청 어디서 해요?")


async def test_picking_another_question_takes_the_suggestion_down(desk):
    world, manager = desk.world, desk.world.manager
    password = await world.alice.send(world.general, QUESTION)
    refund = await desk.newcomer().send(world.general, REFUND)
    await world.skip(6 * 3600)
    choices = await mark(desk, manager, await world.bob.send(world.general, "고객센터"))
    await pick(manager, choices, refund)
    assert await desk.ask("환불 신청 어디서 해요?")
    await manager.click(choices, label="Another question")
    await pick(manager, choices, password)
    assert desk.suggestions() == []


async def test_an_exported_formula_is_known_when_imported_again(desk):
    await answers(
        desk, "add", question="합계는 어떻게 구해요?", answer="=SUM(A1:A9) 를 입력하면 돼요"
    )
    again = await answers(desk, "import", file=("s2v-faq.csv", await exported(desk)))
    assert "Added: 0. Known already: 1" in shown(again)
