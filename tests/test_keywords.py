"""Keywords beside meaning, through `Corpus`. Every text is model-written."""

import random
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from s2v import Corpus, S2VError
from s2v.models.blend.whitened import EVERYDAY
from s2v.search.keywords import index as keyword_index
from s2v.search.keywords.index import KeywordIndex
from s2v.search.keywords.query import distinct_terms
from s2v.search.readings import TypedQuery
from s2v.search.score_scale import scale_for
from s2v.text.terms import TERM

CHAT = EVERYDAY.read_text("utf-8").splitlines()
TEXTS = {
    "upgrade": "아침에 배포를 끝냈더니 결제 창이 안 뜬다는 제보가 와서 살펴보고 있어요",
    "code": "설치하다가 에러 41207 뜨면서 꺼져요",
    "number": "41",
    "version": "we moved the docs to 3.12.4 last week and nothing broke",
    "other version": "3 of the 12 tests need 4 retries",
    "c++": "is there a good book on C++ templates for someone who is new to them",
    "c#": "my C# project stopped building after the update this morning",
    "link": "https://wiki.example.org/guides/sourdough-starter",
    "other link": "https://videos.example.net/watch?v=q7Zk",
    "compound": "무지개송어낚시대회는 토요일에 열려요",
    "spaced": "은빛 달팽이 껍질은 늪지에서 나와요",
    "unknown": "뿌요롱이는 어디서 사나요",
    "short": "탱은 방패를 꼭 들고 오세요",
    "hyphen": "the e-mail about the Wi-Fi outage went out at noon",
    "inflected": "that guide was really helpful for setting up the printer in our office",
    "stem": "can anyone help me",
    "chinese": "明天下午在图书馆门口集合吧",
}


@pytest.fixture(scope="module")
def corpus(model):
    return Corpus([*TEXTS.values(), *CHAT], model)


def names(corpus, query, **options):
    by_text = {text: name for name, text in TEXTS.items()}
    return [by_text.get(match.text, match.text) for match in corpus.search(query, **options)]


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("배포", "upgrade"),
        ("제보 배포", "upgrade"),
        ("41207", "code"),
        ("3.12.4", "version"),
        ("3.12", "version"),
        ("c++", "c++"),
        ("C#", "c#"),
        ("example.org", "link"),
        ("sourdough", "link"),
        ("https://www.wiki.example.org/guides/sourdough-starter/", "link"),
        ("송어", "compound"),
        ("무지개 송어 낚시", "compound"),
        ("은빛달팽이껍질", "spaced"),
        ("뿌요롱", "unknown"),
        ("탱", "short"),
        ("wifi", "hyphen"),
        ("helpful", "inflected"),
        ("图书馆", "chinese"),
    ],
)
def test_a_keyword_finds_the_text_that_holds_it_first(corpus, query, name):
    assert names(corpus, query)[0] == name


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("41207", "number"),
        ("에러 99999", "code"),
        ("3.12.4", "other version"),
        ("c++", "c#"),
        ("wiki.example.net", "link"),
        ("https://videos.example.net/watch?v=other", "other link"),
    ],
)
def test_a_near_code_or_name_is_no_match(corpus, query, name):
    assert name not in names(corpus, query)


def test_a_text_with_all_of_a_short_querys_words_is_found_however_long_it_is(light):
    rng = random.Random(0)
    for _ in range(40):
        lines = rng.sample(CHAT, rng.choice([1, 5, 100]))
        long_text = " ".join(lines)
        words = re.findall(r"(?<![\w'])(?:[가-힣]{2,}|[a-zA-Z]{2,})(?![\w'])", long_text)
        query = " ".join(rng.sample(words, min(len(words), rng.randint(1, 4))))
        corpus = Corpus([long_text, *rng.sample(CHAT, 10)], light)
        assert long_text in [match.text for match in corpus.search(query, top=11)], query


def test_quotes_ask_for_the_very_phrase(light):
    texts = [
        "the red door is locked",
        "the door is red and locked",
        "a bored door",
        "빨간 문이 잠겼어요",
    ]
    corpus = Corpus([*texts, "문이 빨간 색이에요"], light)
    assert [match.position for match in corpus.search('"Red  door"')] == [0]
    assert [match.position for match in corpus.search("locked “door is red”")] == [1]
    assert [match.position for match in corpus.search('"빨간 문"')] == [3]
    assert corpus.search('"locked door"') == []
    assert len(corpus.search('a 27" red door')) > 1


def test_a_long_notice_is_found_by_the_meaning_of_one_item(default):
    notice = "\n".join(
        [
            "Frequently asked questions",
            "Q: When does the library open?",
            "A: At nine on weekdays, and at noon on Saturdays.",
            "Q: Can I bring my dog?",
            "A: Only assistance animals may come inside.",
            "Q: How do I renew a book that is due?",
            "A: Sign in and press the button beside its title.",
            "Q: Is there somewhere to leave a bicycle?",
            "A: There are racks behind the building.",
        ]
    )
    query = "are pets allowed in there"
    assert default.similarity(query, notice) ** scale_for(default).english_power < 0.25
    (match, *_) = Corpus([*CHAT, notice], default).search(query, min_score=0.25)
    assert match.text == notice


def test_matches_have_their_position_and_respect_top_and_min_score(light):
    corpus = Corpus(["👍", "환불 되나요", "점심 뭐 먹지", "환불 되나요?", "환불 규정 안내"], light)
    first, second = corpus.search("환불")
    assert (first.text, first.position, first.copies) == ("환불 되나요", 1, 2)
    assert (second.position, second.copies) == (4, 1)
    assert corpus.search("환불", top=1) == [first]
    assert corpus.search("환불", min_score=(first.score + second.score) / 2) == [first]
    assert Corpus([], light).search("환불") == []


async def test_a_corpus_can_be_searched_inside_an_event_loop():
    assert Corpus(["reset your password"], "light").search("password")[0].position == 0


def test_a_mistake_is_named(light):
    with pytest.raises(TypeError, match="not one text"):
        Corpus("one text", light)
    with pytest.raises(TypeError, match="Text 1 is of type NoneType"):
        Corpus(["a", None], light)
    with pytest.raises(S2VError, match="no letters or digits"):
        Corpus(["a"], light).search("👍")
    with pytest.raises(S2VError, match="top must be"):
        Corpus(["a"], light).search("a", top=0)


TERM_SETS = st.frozensets(st.integers(0, 12), max_size=6)


@given(
    st.lists(st.tuples(st.integers(0, 60), st.none() | st.lists(TERM_SETS, min_size=1, max_size=9)))
)
def test_the_index_agrees_with_a_plain_list_after_any_changes(steps):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(keyword_index, "_BLOCK_ROWS", 7)
        patch.setattr(keyword_index, "_MOST_RECENT_POSTINGS", 8)
        index, truth = KeywordIndex(), []
        for start, new in steps:
            start = min(start, len(truth))
            if new:
                truth[start : start + len(new)] = new
                stored = [np.array(sorted(terms), TERM).tobytes() for terms in new]
                index.put(start + np.arange(len(new)), stored)
            elif start < len(truth):
                truth[start] = frozenset()
                index.remove(np.array([start]))

            rows = np.arange(0, len(truth), 2)
            holding = [row for row, terms in enumerate(truth) if terms & {1, 4, 5}]
            assert index.holders([1, range(4, 6)]).tolist() == holding
            presence = [[term in truth[row] for row in rows] for term in (0, 3, 12)]
            assert index.presence([0, 3, 12], rows).tolist() == presence
            assert index.counts([0, 3, 12], rows).tolist() == list(map(sum, presence))


def finds(model, text, query):
    return any(m.position == 0 for m in Corpus([text, *CHAT], model=model).search(query, top=50))


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("ports 8080,8443,9000 are open", "8443"),
        ("it costs 1,250,000 now", "1250000"),
        ("it costs 1250000 now", "1,250,000"),
        ("방 번호 101,102,103 입니다", "102"),
    ],
)
def test_a_number_in_a_comma_list_is_found(model, text, query):
    assert finds(model, text, query)


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("size is 1920*1080", "1080"),
        ("~~10000~~8000원 할인", "8000원"),
        ("**Deadline**Friday", "deadline"),
        ("the `retry`option", "retry"),
    ],
)
def test_markup_characters_do_not_glue_words(model, text, query):
    assert finds(model, text, query)


def test_a_product_is_no_match_for_its_digits_joined(light):
    assert not finds(light, "사이즈 40*60 액자", "4060")


@pytest.mark.parametrize(
    ("text", "query"),
    [("it won’t boot", '"won\'t boot"'), ("it doesn't compile", "“doesn’t compile”")],
)
def test_a_phrase_matches_either_apostrophe(light, text, query):
    assert finds(light, text, query)


@pytest.mark.parametrize(
    ("text", "query"),
    [("Pokémon Go raid", "pokemon"), ("Send your résumé to José", "resume")],
)
def test_accents_need_not_be_typed(model, text, query):
    assert finds(model, text, query)


@pytest.mark.parametrize(
    ("name", "query"),
    [("하츄핑을", "하츄핑이"), ("던파를", "던파도"), ("루미나스를", "루미나스랑")],
)
def test_an_unknown_noun_is_found_under_another_particle(model, name, query):
    assert finds(model, f"{name} 어제 처음 봤는데 생각보다 훨씬 괜찮더라고요", query)


@pytest.mark.parametrize(
    ("text", "query"),
    [("upgrade to 20.11.1 please", "v20.11.1"), ("use Python 3.13", "python3.13")],
)
def test_a_version_typed_with_a_prefix_is_found(model, text, query):
    assert finds(model, text, query)


def test_an_faq_in_a_code_block_is_found_by_an_item(model):
    faq = (
        "```\nQ. 환불 되나요?\nA. 7일 안에 가능합니다.\n"
        "Q. 배송은 얼마나 걸리나요?\nA. 보통 사흘 걸립니다.\n"
        "Q. 영수증 발급은요?\nA. 마이페이지에서 출력하세요.\n"
        "Q. 쿠폰은 중복으로 쓸 수 있나요?\nA. 하나만 됩니다.\n```"
    )
    query = "배송 며칠 정도 걸려요?"
    assert finds(model, faq.replace("```", ""), query)
    assert finds(model, faq, query), "only without the fence"


@pytest.mark.parametrize("piece", ["사과를먹었는데배도", "은는이가", "a1-b2,", "漢字"])
def test_a_long_query_without_spaces_looks_up_a_bounded_number_of_terms(light, piece):
    rng = random.Random(0)
    query = "".join(rng.choice([piece, chr(rng.randrange(0xAC00, 0xD7A4))]) for _ in range(2000))
    (wording,) = TypedQuery(query).wordings(Corpus(CHAT[:5], light).lexicon, {}, [])
    assert len(distinct_terms(wording.keywords.words)) < 200
