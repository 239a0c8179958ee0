"""Queries as they are really typed. Every text is model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_keywords import CHAT

from s2v import Corpus
from s2v.text.keyboard import to_english, to_korean

TEXTS = [
    "장학금 신청은 포털에서 하면 돼요",
    "기숙사 택배는 경비실에 맡겨져요",
    "docker 이미지가 너무 커서 빌드가 느려요",
    "the thermostat keeps resetting overnight",
    "we ordered a new desk lamp for the lab",
    "주문 번호 48213 배송이 안 와요",
    "노트북 결제가 두 번 됐어요",
]


@pytest.fixture(scope="module")
def corpus(light):
    return Corpus(TEXTS + CHAT, light)


@pytest.mark.parametrize(
    ("query", "meant", "position"),
    [
        ("wkdgkrrma", "장학금", 0),
        ("WKDGKRRMA", "장학금", 0),
        ("rltnrtk xorqo", "기숙사 택배", 1),
        ("기숙사 xorqo", "기숙사 택배", 1),
        ("애찯ㄱ", "docker", 2),
        ("ㅈㅎㄱ", "장학금", 0),
        ("ㄱㅅㅅ 택배", "기숙사 택배", 1),
        ("장학굼", "장학금", 0),
        ("기슥사는", "기숙사는", 1),
        ("노트북 결재", "노트북 결제", 6),
        ("thermsotat", "thermostat", 3),
        ("desklamp", "desk lamp", 4),
    ],
)
def test_a_slip_is_reread_and_that_is_said(corpus, query, meant, position):
    first, *_ = corpus.search(query)
    assert (first.position, first.reread_as) == (position, meant)


@pytest.mark.parametrize(
    "query", ["48214", "장학금", "desk", "damp", "장학생", "ㅋㅋ", '"장학굼"', "work"]
)
def test_numbers_real_words_and_phrases_are_taken_as_typed(corpus, query):
    assert not any(match.reread_as for match in corpus.search(query))


@given(st.text(st.characters(min_codepoint=ord("가"), max_codepoint=ord("힣")) | st.just(" ")))
def test_any_korean_comes_back_from_its_keys(korean):
    assert to_korean(to_english(korean) + " a") == korean + " ㅁ"
