"""Answers that nobody linked or thanked, through the real bot. Every text is model-written."""

import pytest
from help_desk import ANSWER
from world import QUESTION, SAME, linked, shown

pytestmark = pytest.mark.both_stores

ASKED_BEFORE = "전에 같은 질문이 있었어요"
UNCONFIRMED = "확인되지 않은 답변"
GUIDE = "https://help.example.com/account/reset?step=2"
FIVE_MINUTES = 300


@pytest.fixture
async def desk(desk):
    await offer(desk, "all")
    return desk


async def offer(desk, answers, where=None):
    world = desk.world
    await world.slash(world.manager, "s2v suggest on", channel=where or desk.help, answers=answers)


async def say(desk, member, *texts, where=None, **options):
    """Send messages with no reply link, a couple of seconds apart."""
    sent = []
    for text in texts:
        await desk.world.env.advance_time(2)
        sent.append(await member.send(where or desk.world.general, text, **options))
    return sent


async def chat(desk, *answer, question=(QUESTION,), by=None, where=None, **options):
    """Alice asks, and a little later Bob answers. Return the messages of the answer."""
    world = desk.world
    await say(desk, world.alice, *question, where=where)
    await world.env.advance_time(15)
    return await say(desk, by or world.bob, *answer or [ANSWER], where=where, **options)


def is_unconfirmed(reply):
    return reply.embeds[0].title == ASKED_BEFORE and UNCONFIRMED in shown(reply)


def is_confirmed(reply):
    return reply.embeds[0].title != ASKED_BEFORE and UNCONFIRMED not in shown(reply)


async def test_an_answer_with_no_reply_link_is_offered_as_asked_before(desk):
    (answer,) = await chat(desk)
    reply = await desk.ask()
    assert is_unconfirmed(reply)
    assert reply.reference.message_id == desk.asked.id
    assert linked(reply) == [answer.id]
    for part in (ANSWER, QUESTION, "bob"):
        assert part in shown(reply)


async def test_a_link_is_cut_to_its_host_until_solved_it_confirms_the_answer(desk):
    await chat(desk, f"{ANSWER} {GUIDE}")
    reply = await desk.ask()
    assert "help.example.com/…" in shown(reply)
    assert "https://help" not in shown(reply)
    assert "account/reset" not in shown(reply)
    await desk.asker.click(reply, label="해결됐어요")
    await offer(desk, "confirmed")
    reply = await desk.ask()
    assert is_confirmed(reply)
    assert GUIDE in shown(reply)


async def test_an_account_new_to_the_server_is_quoted_only_once_confirmed(desk):
    world = desk.world
    await world.skip(3600)
    (answer,) = await chat(desk, by=desk.newcomer())
    assert not await desk.ask()
    await world.alice.react(answer, "👍")
    assert linked(await desk.ask()) == [answer.id]


async def test_a_confirmed_only_channel_stays_silent_until_a_manager_changes_it(desk):
    world, _ = desk.world, await chat(desk)
    await offer(desk, "confirmed")
    assert not await desk.ask()
    again = await world.slash(world.manager, "s2v suggest on", channel=desk.help)
    assert "Only confirmed answers" in shown(again)
    await world.restart()
    assert not await desk.ask()
    await offer(desk, "all")
    assert is_unconfirmed(await desk.ask())


async def test_a_question_in_pieces_gets_one_reply_after_its_last(desk):
    (answer,) = await chat(desk)
    await desk.world.env.advance_time(61)
    pieces = ("저기요", "비밀번호 잊어버렸는데", "재설정 어떻게 해요?")
    await say(desk, desk.newcomer(), *pieces, where=desk.help)
    assert desk.suggestions() == []
    await desk.pause()
    (reply,) = desk.suggestions()
    assert linked(reply) == [answer.id]
    await desk.world.env.advance_time(61)
    assert len(desk.suggestions()) == 1


async def test_a_question_in_pieces_is_known_by_all_of_them(desk):
    answer = "탈것은 마구간 상인한테 가면 살 수 있어요"
    await chat(desk, answer, question=("탈것은", "어떻게 얻어요?"))
    assert not await desk.ask("펫은 어떻게 얻어요?")
    assert answer in shown(await desk.ask("탈것은 어떻게 얻어요?"))


async def test_an_answer_in_pieces_is_quoted_whole_and_goes_with_any_of_them(desk):
    pieces = ("로그인 화면에서 비밀번호 찾기 누르고", "메일로 온 링크에서 바꾸면 돼요")
    answer = await chat(desk, *pieces)
    reply = await desk.ask()
    for piece in pieces:
        assert piece in shown(reply)
    await desk.world.bob.delete(answer[-1])
    assert desk.suggestions() == []


@pytest.mark.parametrize("response", ["나도 궁금", "혹시 어떤 화면에서 막히세요?"])
async def test_wondering_too_or_asking_for_details_is_no_answer(desk, response):
    world = desk.world
    await chat(desk, response, by=world.member("carol"))
    assert not await desk.ask()
    (answer,) = await say(desk, world.bob, ANSWER)
    reply = await desk.ask()
    assert linked(reply) == [answer.id]
    assert response not in shown(reply)


async def test_only_the_askers_thumb_confirms_and_only_while_it_is_there(desk):
    world, (answer,) = desk.world, await chat(desk)
    await desk.newcomer().react(answer, "👍")
    assert is_unconfirmed(await desk.ask())
    await world.alice.react(answer, "👍")
    assert is_confirmed(await desk.ask())
    await world.alice.unreact(answer, "👍")
    assert is_unconfirmed(await desk.ask())


async def test_the_asker_saying_that_it_worked_confirms(desk):
    await offer(desk, "confirmed")
    (answer,) = await chat(desk)
    await desk.world.env.advance_time(20)
    await say(desk, desk.world.alice, "오 된다")
    assert linked(await desk.ask()) == [answer.id]


async def test_a_moderators_answer_is_confirmed_within_five_minutes(desk):
    await offer(desk, "confirmed")
    (answer,) = await chat(desk, by=desk.world.manager)
    await desk.world.env.advance_time(FIVE_MINUTES)
    reply = await desk.ask()
    assert is_confirmed(reply)
    assert linked(reply) == [answer.id]


async def test_an_answer_with_a_screenshot_says_so(desk):
    world = desk.world
    await chat(desk, attachments=[("screen.png", b"\x89PNG\r\n\x1a\n")])
    assert "스크린샷 있음" in shown(await desk.ask())
    await world.env.advance_time(61)
    await desk.exchange("환불 신청은 어디서 하나요", "결제 내역에서 환불 버튼을 누르면 돼요")
    assert "스크린샷" not in shown(await desk.ask("환불 신청 어디서 해요?"))


async def test_a_post_with_an_empty_title_asks_what_its_body_asks(desk):
    world, forum = desk.world, desk.forum()
    await offer(desk, "all", forum)

    async def post(body):
        await world.env.advance_time(61)
        thread = world.forum_post(forum, "질문이요", desk.newcomer(), body)
        await desk.pause()
        return thread

    (answer,) = await say(desk, world.bob, ANSWER, where=await post(QUESTION))
    assert desk.suggestions(await post("환불 신청은 어디서 하나요?")) == []
    (reply,) = desk.suggestions(await post(SAME))
    assert linked(reply) == [answer.id]
    assert linked(await desk.ask()) == [answer.id]


async def test_nothing_comes_from_a_channel_that_the_readers_may_not_read(desk):
    world = desk.world
    secret = world.private_channel("secret", world.alice, world.bob, world.manager)
    await world.index(channel=secret)
    await chat(desk, where=secret)
    assert not await desk.ask(by=world.alice)
    world.overwrite(secret, world.everyone, view_channel=True)
    assert is_unconfirmed(await desk.ask())
    world.overwrite(secret, world.everyone, view_channel=False)
    assert not await desk.ask()


async def test_a_reply_to_a_members_second_question_does_not_answer_their_first(desk):
    await offer(desk, "all")
    refund = "고객센터에서 환불 신청서를 내면 돼요"
    nickname = "프로필 설정에서 이름 변경을 누르면 돼요"
    await desk.exchange(thanks=None)
    for question, answer in (
        ("환불은 어떻게 신청하나요?", refund),
        ("닉네임은 어떻게 바꾸나요?", nickname),
    ):
        await desk.world.env.advance_time(61)
        await desk.exchange(question, answer, thanks=None)
    assert refund in shown(await desk.ask("환불 신청 어떻게 해요?"))
    assert nickname in shown(await desk.ask("닉네임 어떻게 바꿔요?"))


async def test_an_answer_that_opens_with_a_filler_is_offered(desk):
    await offer(desk, "all")
    await chat(
        desk, "아 그거", "로그인 화면에서 비밀번호 찾기 누르고", "메일로 온 링크에서 바꾸면 돼요"
    )
    assert await desk.ask()
