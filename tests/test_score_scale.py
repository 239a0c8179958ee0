"""Scores are cosines on a common scale. All sentences here are model-written."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_archive import GUILD, by_keywords, message, opened

from s2v import Corpus
from s2v.answers.in_table import SearchableTable
from s2v.models.blend.networks import korean_weights_in
from s2v.models.blend.whitened import EVERYDAY
from s2v.search.keywords.languages import languages_of
from s2v.search.score_scale import ScoreScale, scale_for, signed_power
from s2v.text.terms import terms_of
from s2v.training.data_sets import DataSet, Declaration
from s2v.training.score_scales import fit_scale

PAIRS = {
    "korean": [("택배가 아직 안 왔어요", "배송이 너무 늦네요"), ("배고프다", "밥 먹고 싶다")],
    "english": [("my parcel is late", "no package yet"), ("i am hungry", "time to eat")],
}


@given(st.lists(st.floats(-1, 1, width=32), min_size=2), st.floats(1, 3))
def test_scaling_keeps_the_order_and_raises_no_positive_cosine(cosines, power):
    cosines = np.sort(np.array([*cosines, 0, 1], np.float32))
    scores = signed_power(cosines, power)
    assert (np.diff(scores) >= 0).all()
    assert (np.abs(scores) <= np.abs(cosines)).all()
    assert scores[-1] == 1


def test_a_query_takes_the_power_of_its_language():
    scale = ScoreScale(korean_power=1, english_power=2)
    assert scale.power_for("안녕하세요 <@123> https://a.example") == 1
    assert scale.power_for("hello") == 2
    assert 1 < scale.power_for("python 설치") < 2


def test_a_search_with_no_shared_word_gives_the_scaled_cosine(default):
    query, text = "how do I get my money back", "refunds please"
    power = scale_for(default).power_for(query)
    [match] = Corpus([text], default).search(query, min_score=0)
    assert power > 1
    assert match.score == pytest.approx(default.similarity(query, text) ** power, abs=1e-3)


def test_fitting_finds_the_power_that_the_ratings_were_made_with(default):
    powers = {"korean": 1.3, "english": 2.0}
    data_sets = {}
    for language, pairs in PAIRS.items():
        records = []
        for a, b in pairs:
            score = default.similarity(a, b) ** powers[language]
            records.append({"a": a, "b": b, "score": (score - 0.11) / 0.145})
        declared = Declaration(file="-", kind="rated", language=language)
        data_sets[language] = DataSet(language, declared, records)
    assert fit_scale(default, data_sets) == pytest.approx((1.3, 2.0, 1), abs=0.02)


async def test_a_translation_scores_as_a_rewording_does_in_a_list_and_in_a_store(default, config):
    query = "비밀번호를 잊어버렸어요"
    texts = ["I forgot my password", "비밀번호가 기억이 안 나요", "it will rain tomorrow"]
    listed = {match.position: match.score for match in Corpus(texts, default).search(query)}
    assert listed.keys() == {0, 1}
    assert listed[0] > default.similarity(query, texts[0])
    async with opened(replace(config, model="default")) as app:
        await app.writer.store(GUILD, [message(app, n + 1, text) for n, text in enumerate(texts)])
        stored = await by_keywords(app, query)
    assert stored == pytest.approx({n + 1: score for n, score in listed.items()}, abs=0.01)


def test_no_text_in_the_querys_own_language_gets_the_translation_gain(default):
    scale = scale_for(default)
    lines = EVERYDAY.read_text("utf-8").splitlines()
    korean = [line for line in lines if not line.isascii()]
    english = [line for line in lines if line.isascii()]
    for own, other in [(korean, english), (english, korean)]:
        query = scale.query(own[0], default.get_vector(own[0]))
        long = "? ".join(own[:60])
        vectors = default.encode([*own, long, *other])
        gains = [1] * (len(own) + 1) + [scale.translation_gain] * len(other)
        assert query.cosines(vectors) == pytest.approx(vectors @ query.vector * gains, abs=1e-5)


async def test_a_table_of_answers_is_scored_as_the_bot_scores_its_own(default):
    query, known = "how do I get my money back", "how can I get a refund"
    table = SearchableTable(default, query, [(known, "ask billing")], is_post=False)
    [candidate] = await table.retrieve(frozenset())
    power = scale_for(default).power_for(query)
    assert candidate.score == pytest.approx(default.similarity(query, known) ** power, abs=1e-3)


@pytest.mark.parametrize(
    ("text", "is_known"),
    [
        ("비밀번호를 잊어버렸는데 어떻게 바꾸나요", True),
        ("I forgot my password, how do I change it", True),
        ("discord 로그인이 자꾸 풀리는데 어떻게 하나요", True),
        ("how do I say 비밀번호 to the support team in english", False),
        ("잘 자", False),
        ("", False),
    ],
)
def test_terms_tell_the_language_that_the_vector_has_or_else_none(default, text, is_known):
    _, language = languages_of([terms_of("이것은 다른 메시지입니다"), terms_of(text)])
    expected = korean_weights_in(default.get_vector(text)) if is_known else np.nan
    assert language == pytest.approx(expected, abs=0.05, nan_ok=True)
