"""A question matches itself, and not one about another name. Every text is model-written."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from test_any_text import MESSAGES
from test_archive import GUILD, suggested

from s2v.answers.decision import Candidate, decide, may_ask
from s2v.answers.near_misses import near_miss
from s2v.answers.question_terms import terms_of
from s2v.search.ranking import repeat_key

LANGUAGES = ["C", "C#", "C++", "F#", "R", "D", ".NET", "Python"]
FRAMES = ["How do I split a string in {}?", "{}에서 문자열 어떻게 나눠요?"]

_syllables = st.text(st.characters(min_codepoint=ord("가"), max_codepoint=ord("힣")), max_size=4)
MADE_UP_QUESTIONS = st.builds(
    "{} {} {}".format,
    _syllables,
    _syllables,
    st.sampled_from(["되나요?", "어떻게 해요", "안 돼요", "못 쓰나요", "취소 방법", "error?"]),
)


@settings(max_examples=400)
@given(MADE_UP_QUESTIONS | MESSAGES)
@example("스탯 초기화 되나요?")
def test_a_question_is_no_near_miss_of_itself_and_gets_its_own_answer(text):
    assert near_miss(terms_of(text), terms_of(text)) is None
    known = Candidate(1, text, 1, np.ones(1))
    assert (decide(text, [known]) == [known]) == may_ask(text)


def test_a_word_that_mecab_does_not_know_is_shared_like_any_other():
    known = terms_of("스탯 초기화 되나요?")
    assert near_miss(terms_of("스탯 초기화 할 수 있나요"), known) is None
    assert (
        decide("스킬 초기화 되나요?", [Candidate(1, "스탯 초기화 되나요?", 0.75, np.ones(1))]) == []
    )


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("case", [str, str.lower])
def test_each_language_is_a_near_miss_of_every_other(frame, case):
    terms = {name: terms_of(case(frame.format(name))) for name in LANGUAGES}
    confused = [(a, b) for a, b in permutations(LANGUAGES, 2) if not near_miss(terms[a], terms[b])]
    assert confused == []


@pytest.mark.parametrize(
    ("known", "asked"),
    [
        ("how do I change the font in Notepad++", "how do I change the font in Notepad"),
        ("what score do I need for an A+?", "what score do I need for an A?"),
        ("what score do I need for an A+?", "what score do I need for an A-?"),
        ("does plan A include backups", "does plan B include backups"),
        ("does the case fit the S24+?", "does the case fit the S24?"),
        ("how do I compile with g++", "how do I compile with gcc"),
        ("how do I port C# to C++", "how do I port C++ to C#"),
        ("what's new in C++17", "what's new in C17"),
        ("A등급 장비 어디서 나와요", "S등급 장비 어디서 나와요"),
        ("C드라이브 용량 늘리는 법", "D드라이브 용량 늘리는 법"),
        ("Disney+에서 자막 어떻게 켜요", "Disney에서 자막 어떻게 켜요"),
        ("씨샵에서 문자열 어떻게 나눠요", "How do I split a string in C++?"),
    ],
)
def test_a_symbol_or_a_letter_makes_another_name(known, asked):
    assert near_miss(terms_of(known), terms_of(asked))
    assert near_miss(terms_of(asked), terms_of(known))


@pytest.mark.parametrize(
    ("known", "asked"),
    [
        ("How do I split a string in C#?", "c# how to split a string"),
        ("How do I split a string in C#?", "how do i split a string in csharp"),
        ("How do I split a string in C++?", "how do i split a string in cpp"),
        ("How do I split a string in C#?", "씨샵에서 문자열 어떻게 나눠요"),
        ("how do I install .NET", "how do I install dotnet"),
        ("is Disney+ down", "is disney plus down"),
        ("where are the logs", "where r the logs"),
        ("can you send a link to the rules", "can u send a link to the rules, e.g. in a DM"),
        ("shift+클릭 안 돼요", "shift 클릭 안 돼요"),
        ("what does ctrl+c do", "what does ctrl c do"),
    ],
)
def test_another_way_to_write_a_name_is_the_same_name(known, asked):
    assert near_miss(terms_of(known), terms_of(asked)) is None
    assert near_miss(terms_of(asked), terms_of(known)) is None


@pytest.mark.parametrize("frame", [*FRAMES, "{}"])
def test_names_are_neither_merged_as_repeats_nor_stored_as_one_text(light, frame):
    texts = [frame.format(name) for name in [*LANGUAGES, "NET", "A", "A+", "A-"]]
    assert len(set(map(repeat_key, texts))) == len(texts)
    assert len(set(map(light.encoder.identity, texts))) == len(texts)


@pytest.mark.parametrize("frame", FRAMES)
async def test_each_language_gets_its_own_answer_when_all_are_known(app, frame):
    pairs = [(frame.format(name), name) for name in LANGUAGES]
    await app.answers.add(GUILD, pairs, (None, ""), 0)
    for question, answer in pairs:
        offers = await suggested(app, GUILD, question)
        assert [offer.answer for offer in offers] == [answer]
