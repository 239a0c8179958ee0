"""Who is asking, and when an answer is offered. Every text is model-written."""

import json

import numpy as np
import pytest
from help_desk import ANSWER
from world import QUESTION, SAME

from s2v.answers.asking import act_of
from s2v.answers.decision import Candidate, decide
from s2v.answers.near_misses import near_miss
from s2v.answers.question_terms import terms_of
from s2v.records.conversation import Act
from s2v_bot.cli import main


@pytest.mark.parametrize(
    ("act", "text"),
    [
        *((Act.ASKS, t) for t in ["비번 어케 바꿈", "환불 되나요", "설치법 좀"]),
        *((Act.ASKS_OR_ANSWERS, t) for t in ["로그인이 안돼요ㅠㅠ", "the map doesn't load"]),
        *((Act.ASKS, t) for t in ["hi all, how do i mute a channel", "my game keeps crashing"]),
        *((Act.SAYS, t) for t in ["어제 비밀번호 바꿨어요", "왜 안 되는지 알았어요", "what a day"]),
        *((Act.SAYS, t) for t in ["that's how to do it", "have you tried turning it off?"]),
        *((Act.THANKS, t) for t in ["ㄱㅅㄱㅅ", "thanks, that worked", "덕분에 해결했습니다"]),
        *((Act.NO_ANSWER, t) for t in ["same here", "저도 궁금해요"]),
        (Act.INSTRUCTS, "재부팅 해보세요"),
    ],
)
def test_what_a_message_is_doing(act, text):
    assert act_of(text) == act


@pytest.mark.parametrize(
    ("known", "asked", "reason"),
    [
        ("how do I install python 3.11", "how do I install python 3.12", "number"),
        ("error 0x80070005 when updating", "error 0x80070057 when updating", "code"),
        ("what does KeyError mean here", "what does TypeError mean here", "code"),
        ("how do I install it on windows", "any way to install it on a mac", "product"),
        ("how do I change my password", "how do I change my username", "product"),
        ("how do I enable notifications", "how can I turn notifications off", "opposite"),
        ("알림 켜는 법", "알림 끄는 법", "opposite"),
        ("회원 가입 어떻게 해요", "회원 탈퇴 어떻게 해요", "opposite"),
        ("회원 가입 어떻게 해요", "how do I leave", "opposite"),
        ("how do I mute someone", "how do I unmute someone", "opposite"),
        ("예약 어떻게 해요", "예약 취소 어떻게 해요", "opposite"),
        ("convert mp4 to gif?", "convert gif to mp4?", "opposite"),
        ("which files are backed up", "which files aren't backed up", "negation"),
        ("써도 되는 모드가 뭐예요", "쓰면 안 되는 모드가 뭐예요", "negation"),
        ("소리가 나요 왜죠", "소리가 안 나요 왜죠", "negation"),
        ("정모 언제 해요", "정모 어디서 해요", "sought"),
        ("공개 채널 어떻게 만들어요", "비공개 채널 어떻게 만들어요", "opposite"),
        ("장비는 강화 어떻게 해요", "장비 강화 어떻게 해요", None),
        ("환불은 어떻게 신청하나요?", "환불 신청 어떻게 해요?", None),
        (QUESTION, SAME, None),
        ("how do I reset my password", "how can I change my password? I can't remember it", None),
        ("I can't log in", "log in fails for me", None),
    ],
)
def test_a_near_miss_is_told_apart_both_ways(known, asked, reason):
    a, b = terms_of(known), terms_of(asked)
    assert near_miss(a, b) == near_miss(b, a) == reason


def candidates(*rows, answers_agree=False):
    axes = np.eye(len(rows), dtype=np.float32)
    return [
        Candidate(id, QUESTION + "요" * n, score, axes[n], axes[0 if answers_agree else n], (n,))
        for n, (id, score) in enumerate(rows)
    ]


@pytest.mark.parametrize(
    ("rows", "offered"),
    [
        ([(1, 0.7)], [1]),
        ([(1, 0.55)], []),
        ([(1, 0.64)], [1]),
        ([(1, 0.64), (2, 0.64)], []),
        ([(1, 0.95), (2, 0.68)], [1]),
        ([(1, 0.55), (1, 0.52), (2, 0.35)], [1]),
    ],
)
def test_an_answer_needs_a_lead_over_its_rival_or_support(rows, offered):
    assert [each.answer_id for each in decide(SAME, candidates(*rows))] == offered


def test_answers_that_say_the_same_are_no_rivals_and_go_by_merit():
    found = decide(SAME, candidates((1, 0.7), (2, 0.68), answers_agree=True))
    assert [each.answer_id for each in found] == [2, 1]


@pytest.mark.parametrize("text", ["이거 어떻게 해요?", "can anyone help me?", "why?"])
def test_a_question_that_needs_its_context_is_never_answered(text):
    assert decide(text, [Candidate(1, text, 1, np.ones(1))], is_post=True) == []


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (f"Q,A,label\n{QUESTION},{ANSWER},0\n환불 되나요,네,0\n빈 답,,0\n", "utf-8"),
        (f"FAQ\n\n답변;질문\r\n{ANSWER};{QUESTION}\r\n", "cp949"),
        (f"Question\tAnswer\n{QUESTION}\t{ANSWER}\n", "utf-16"),
    ],
)
def test_the_command_line_answers_from_a_file(tmp_path, capsys, content, encoding):
    (file := tmp_path / "qa.csv").write_bytes(content.encode(encoding))

    def suggested(text):
        main(["suggest", text, "--from", str(file), "--model", "light", "--json"])
        return [each["text"] for each in json.loads(capsys.readouterr().out)]

    assert suggested(SAME) == [ANSWER]
    assert suggested("비밀번호 잊어버려서 재설정했어요") == suggested("점심 뭐 먹어요?") == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [("a,b\n1,2\n", "named question"), ("Q,B\nx,y\n", "named answer"), ("Q,A\nx,\n", "no row")],
)
def test_a_file_without_answers_is_refused(tmp_path, content, cause):
    (file := tmp_path / "qa.csv").write_text(content)
    with pytest.raises(SystemExit, match=cause):
        main(["suggest", SAME, "--from", str(file), "--model", "light"])


@pytest.mark.parametrize("is_confirmed", [True, False])
def test_a_vague_question_gets_only_a_confirmed_answer(is_confirmed):
    text = "how can I check?"
    known = Candidate(1, text, 1, np.ones(1), is_confirmed=is_confirmed)
    assert bool(decide(text, [known])) == is_confirmed
