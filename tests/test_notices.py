"""Pinned FAQs as answers, through the real bot. Every text is model-written."""

import pytest
from help_desk import ANSWER
from simcord.backend import serializers
from world import QUESTION, SAME, linked, shown

from s2v.text.items import question_and_answer

pytestmark = pytest.mark.both_stores

ENTRIES = {
    QUESTION: ANSWER,
    "환불 신청은 어디서 하나요": "결제 내역에서 환불 버튼을 누르면 돼요",
    "닉네임은 어떻게 바꾸나요": "프로필 설정에서 한 달에 한 번 바꿀 수 있어요",
}
FAQ = "자주 묻는 질문\n\n" + "\n\n".join(f"Q. {q}?\nA. {a}" for q, a in ENTRIES.items())
REPEATS = [SAME, "환불 신청 어디서 해요?", "닉네임 어떻게 바꿔요?"]


async def set_pinned(world, message, pinned):
    """Discord sends a pin as an edit too, which simcord leaves out."""
    backend, channel_id = world.backend, message.channel.id
    backend.set_pinned(channel_id, message.id, pinned, actor_id=world.manager.id)
    payload = serializers.message_payload(backend, backend.get_message(channel_id, message.id))
    backend.emit("MESSAGE_UPDATE", payload)
    await world.env.settle()


async def pinned_faq(world, where=None):
    faq = await world.manager.send(where or world.general, FAQ)
    await set_pinned(world, faq, True)
    return faq


async def test_a_pinned_faq_answers_item_by_item(desk):
    faq = await pinned_faq(desk.world)
    for question, answer in zip(REPEATS, ENTRIES.values(), strict=True):
        reply = await desk.ask(question)
        assert reply.embeds[0].title == "공지에 답이 있을지도 몰라요"
        assert linked(reply) == [faq.id]
        assert [each for each in ENTRIES.values() if each in shown(reply)] == [answer]
    assert not await desk.ask("길드는 어떻게 만들어요?")


async def test_an_faq_pinned_before_indexing_is_found_in_history(desk):
    world = desk.world
    old = world.private_channel("old")
    (faq,) = world.history(old, world.manager, FAQ)
    faq.pinned = True
    world.overwrite(old, world.everyone, view_channel=True)
    await world.env.settle()
    assert linked(await desk.ask()) == [faq.id]


async def test_an_faq_answers_only_while_it_is_pinned(desk):
    world = desk.world
    faq = await world.manager.send(world.general, FAQ)
    assert not await desk.ask()
    await set_pinned(world, faq, True)
    assert ANSWER in shown(await desk.ask())
    await set_pinned(world, faq, False)
    assert desk.suggestions() == []
    assert not await desk.ask()


async def test_an_edit_takes_suggestions_down_and_the_new_text_is_offered(desk):
    world, faq = desk.world, await pinned_faq(desk.world)
    assert ANSWER in shown(await desk.ask())
    corrected = "고객센터에 본인 인증을 하면 새로 발급해 드려요"
    await world.manager.edit(faq, FAQ.replace(ANSWER, corrected))
    assert desk.suggestions() == []
    reply = await desk.ask()
    assert corrected in shown(reply)
    assert ANSWER not in shown(reply)


async def test_a_pin_in_a_hidden_channel_is_shown_only_once_everyone_may_read_it(desk):
    world = desk.world
    secret = world.private_channel("secret", world.alice, world.manager)
    await world.index(channel=secret)
    faq = await pinned_faq(world, secret)
    assert not await desk.ask(by=world.alice)
    assert not await desk.ask()
    menu = await desk.asker.context_menu(desk.help, "Suggest a reply", desk.asked)
    assert ANSWER not in shown(menu.response)
    world.overwrite(secret, world.everyone, view_channel=True)
    assert linked(await desk.ask()) == [faq.id]


@pytest.mark.parametrize("heading", ["", "FAQ\n", "**FAQ**\n\n"])
def test_a_heading_and_emphasis_are_no_part_of_an_entry(heading):
    entry = f"{heading}**When does the server restart?**\nEvery day at 5am."
    assert question_and_answer(entry) == ("When does the server restart?", "Every day at 5am.")
