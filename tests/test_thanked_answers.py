"""Which thanked replies are trusted, and what is still a question. Every text is model-written."""

import pytest
from help_desk import ANSWER, THANKS
from test_archive import HERE
from test_pairing import ASKED, ASKER, HELPER, OTHER, keep, pairs, said
from world import QUESTION

from s2v.answers.asking import act_of
from s2v.answers.decision import may_ask
from s2v.answers.question_terms import terms_of
from s2v.records.answer import Trust
from s2v.records.conversation import Act

ANSWERS = [
    "패드는 안돼요",
    "안전해요",
    "아뇨 모바일에서는 못 해요",
    "용량이 모자라면 오류 나요",
    "제가 알기로는 교환 안 돼요",
    "저도 써봤는데 안전해요",
    "모르겠으면 설정을 초기화해 보세요",
    "정확히는 몰라요 아마 방화벽 때문일 거예요",
    "잘 모르겠는데 https://wiki.example/passwords 여기요",
    "버전이 뭐예요? 일단 업데이트 해보세요",
    "Controllers don't work, and the beta can't use them either",
    "No, isn't supported yet",
    "As far as I know it can't be changed",
    "When the disk is full you get that error",
    "The proxy blocks it, which gives that error",
    "idk try another browser",
    "I don't know what causes it but a reinstall fixes it",
    "no idea, https://wiki.example/passwords has a page on it",
    "I had no idea either until I found the link on the login page",
    "Never had any problems with it",
]
NON_ANSWERS = [
    "어떤 오류 나요?",
    "패드는 안 되나요",
    "저도 안 돼요",
    "어제부터 저도 오류 나요",
    "제 컴퓨터도 똑같이 안 켜져요",
    "저도 재설치했더니 여전히 안 돼요",
    "미안해요 그런 건 겪어본 적이 없어요",
    "잘 모르겠어요 다른 분께 물어보세요",
    "힘내세요",
    "which error is it",
    "yeah it's broken for me too",
    "my launcher crashes",
    "same, nothing worked",
    "Sorry, no idea. Never had that happen to me",
    "That sounds really annoying and I have no clue how to reset it",
    "Oh man, I've been here for years and I honestly don't know. Try asking someone else",
    "no idea, cheers",
    "no idea https://tenor.com/view/shrug-1",
    "good luck!",
]
CONFIRMATIONS = [
    "아 안 되는군요 감사합니다",
    "이제 안 튕겨요 고마워요",
    "이미지 보니까 알겠어요 감사합니다",
    "몰랐는데 감사합니다",
    "thanks, I didn't realize",
    "thanks, I had no idea",
    "ah so it doesn't work offline, thanks",
    "it doesn't freeze anymore, ty",
]
RESIGNATIONS = [
    "아무튼 감사합니다",
    "감사합니다 다른 방법 찾아볼게요",
    "어쩔 수 없네요 고마워요",
    "잘 모르겠지만 감사합니다",
    "ok thanks, I'll ask someone else",
    "thanks for the effort",
    "okay so that didn't work, thanks",
    "it keeps crashing. thanks",
    "thanks, giving up for today",
]
ASIDES = [
    ("비밀번호 어떻게 바꾸나요?", "수고하세요"),
    ("비번 어케 바꿈", "좋은 저녁 보내세요"),
    ("점검 끝났나요", "미리 감사합니다"),
    ("로그인 안 되나요?", "안녕히 계세요"),
    ("is the server down?", "just checking"),
    ("server down?", "just curious"),
    ("how do I link my account", "thanks in advance"),
]


async def exchange(app, config, question=QUESTION, reply=ANSWER, response=THANKS):
    """Return the trust in the reply, or None if it is no answer at all."""
    asked = said(1, ASKER, question)
    await keep(app, asked, said(2, HELPER, reply, 1), said(3, ASKER, response, 2))
    return pairs(config).get((2, 1))


@pytest.mark.parametrize("reply", ANSWERS)
async def test_a_thanked_negative_or_hedged_answer_is_trusted(app, config, reply):
    assert await exchange(app, config, reply=reply) == Trust.THANKED


@pytest.mark.parametrize("reply", NON_ANSWERS)
async def test_thanks_make_no_answer_of_a_question_a_me_too_or_a_shrug(app, config, reply):
    assert await exchange(app, config, reply=reply) is None


@pytest.mark.parametrize("response", CONFIRMATIONS)
def test_thanks_that_take_the_answer_in_confirm_it(response):
    assert act_of(response) == Act.THANKS


@pytest.mark.parametrize("response", RESIGNATIONS)
async def test_resigned_thanks_confirm_nothing(app, config, response):
    assert await exchange(app, config, response=response) == Trust.REPLY


async def test_a_negative_reply_is_an_answer_only_once_the_asker_thanks_it(app, config):
    await keep(app, ASKED, said(2, HELPER, "패드는 안돼요", 1), said(3, OTHER, THANKS, 2))
    assert pairs(config) == {}
    await keep(app, said(4, ASKER, THANKS))
    assert pairs(config) == {(2, 1): Trust.THANKED}


async def test_the_same_negative_alone_is_a_question(app, config):
    assert may_ask("패드가 안돼요")
    assert await exchange(app, config, question="패드가 안돼요") == Trust.THANKED
    latest = await app.tables.messages.latest([HERE], 0, 10, asking=True)
    assert [message.text for message, _ in latest] == ["패드가 안돼요"]


@pytest.mark.parametrize("text", ["안전해요", "안녕하세요", "좀 불안해요", "아까는 미안해요"])
def test_a_word_that_holds_the_syllable_of_a_negation_asks_nothing(text):
    assert not may_ask(text)


@pytest.mark.parametrize(("question", "aside"), ASIDES)
def test_a_courtesy_or_an_aside_changes_nothing_about_a_question(question, aside):
    assert act_of(f"{question} {aside}") == Act.ASKS
    assert terms_of(f"{question} {aside}").content == terms_of(question).content


@pytest.mark.parametrize(
    "text",
    [
        "서버 몇 시에 열려요? 다들 맛있는 거 드세요",
        "is the shop closed? just got home",
        "is the update out? check your DMs too",
        "wiki down? then I'll wait",
    ],
)
def test_a_question_stands_before_an_aside_that_is_not_listed(text):
    assert may_ask(text)


@pytest.mark.parametrize(
    "text",
    [
        "접속이 안 되나요? 공유기를 껐다 켜세요",
        "느려요? 그럼 옵션을 낮추세요",
        "low fps? just turn off shadows",
        "are you on wifi? try a cable",
    ],
)
def test_a_question_that_only_leads_into_advice_is_none(text):
    assert act_of(text) == Act.SAYS
