"""Every function that reads a message takes whatever Discord can deliver."""

import importlib
import inspect
import pkgutil
import re

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from test_excerpts import EmptyGuild
from test_raids import NITRO, RANT, sighting

import s2v.text
from s2v import Corpus
from s2v.analysis.comparison import compare
from s2v.answers.asking import act_of
from s2v.answers.decision import Candidate, decide, may_ask
from s2v.answers.near_misses import near_miss
from s2v.answers.question_terms import terms_of
from s2v.errors import InputError
from s2v.models.blend.networks import as_read
from s2v.models.blend.whitened import as_written
from s2v.records.conversation import Act
from s2v.review import benign_repeats, differences, lures
from s2v.review.detector import RaidDetector
from s2v.review.observations import Weight, observations_of
from s2v.search.groups import MIN_SCORE, find_groups
from s2v.search.keywords.highlights import highlights
from s2v.search.quantize import BinaryQuantizer
from s2v.search.ranking import repeat_key
from s2v.search.readings import TypedQuery
from s2v.text import folding, passages, terms, tokens
from s2v.text.disguises import skeleton
from s2v_cogs.ui import excerpts

MARKUP = [
    "<:wave:912345678901234567>",
    "<a:party_blob:912345678901234567>",
    "<@123456789012345678>",
    "<@!123456789012345678>",
    "<@&123456789012345678>",
    "<#123456789012345678>",
    "<t:1700000000>",
    "<t:1700000000:R>",
    "<t:-1:d>",
]
WORDLESS = [
    *MARKUP,
    "",
    " ",
    "\n\n",
    "\u200b",
    "\u3164",
    "\u2800",
    "\ud83d",
    "👍🏽",
]
MENTIONS = ["@everyone", "@here", "</s2v index on:12>", "</검색:12>", "<id:customize>", "<@", ">"]
FORMATTING = ["||", "> ", ">>> ", "```", "```py\n", "`", "# ", "### ", "-# ", "- ", "1. ", "**"]
LINKS = [
    "https://a.example/b?c=1",
    "<https://a.example>",
    "[안내](https://a.example)",
    "[](<https://a.example>)",
    "https://",
    "www.",
    "discord.gg/abc",
    "https://tenor.com/view/1",
]
UNUSUAL = [*"\x00\t\r\u00a0\u00ad\u0301\u200d\u2028\u202e\ufe0f\ufeff\udc00\U000e0041™ℹİß½²٣漢"]
JAMO = ["ㅋㅋ", "ㅠ", "ㄱㅅ", "ㅡㅡ", "\u1100", "\u1161", "\u11a8", "\u115f", "\uffbb", "\u318d"]
PUNCTUATION = [*"?.,:/+#'\"\\~^;()[]*_", "...", "~~", "\n"]
WORDS = [
    "비밀번호",
    "어떻게 바꾸나요",
    "안 돼요",
    "초기화",
    "감사합니다",
    "how do i",
    "not",
    "thanks",
    "lol",
    "C++",
    "free nitro",
    "!rank",
    "Age: 20",
    "0x80070005",
    "12:00:01 ",
    "ValueError: ",
    "a long story goes on. " * 10,
]
WRAPPERS = ["{}", "||{}||", "> {}", "```\n{}\n```", "# {}", "[{}](https://a.example)", "{0}\n{0}\n"]

_pieces = st.one_of(
    st.sampled_from(WORDLESS),
    st.sampled_from(MENTIONS + FORMATTING + LINKS),
    st.sampled_from(UNUSUAL + JAMO + PUNCTUATION),
    st.sampled_from(WORDS),
    st.characters(),
)
_lines = st.builds(str.join, st.sampled_from(["", " ", "\n"]), st.lists(_pieces, max_size=8))
MESSAGES = st.builds(str.format, st.sampled_from(WRAPPERS), _lines)

CALLS = {
    terms.initials_ranges: lambda text: terms.initials_ranges(
        re.sub(f"[^{terms.INITIALS}]", "", text)
    ),
    terms.joined: lambda text: terms.joined(text, text),
    terms.word_terms: lambda text: terms.word_terms(terms.runs_in(text)),
    tokens.analysing_once: lambda text: tokens.analysing_once(),
    tokens.english_stems: lambda text: tokens.english_stems(terms.runs_in(text)),
    passages.own_lines: lambda text: passages.own_lines(text, len(folding.fold(text))),
    tokens.typed_forms: lambda text: tokens.typed_forms(tokens.analyze(text)),
}
"""How to call the functions that take anything other than one text."""


def public_functions(module):
    """Return the functions that a module defines for others, cached ones included."""
    return [
        function
        for name, function in inspect.getmembers(module, inspect.isroutine)
        if function.__module__ == module.__name__ and not name.startswith("_")
    ]


def text_functions():
    """Find them by looking, so that a new one is covered, or fails until it is in CALLS."""
    names = [module.name for module in pkgutil.iter_modules(s2v.text.__path__, "s2v.text.")]
    modules = [*map(importlib.import_module, names), benign_repeats, lures]
    return [function for module in modules for function in public_functions(module)]


TEXT_FUNCTIONS = text_functions()


@settings(max_examples=300)
@given(MESSAGES)
def test_every_text_function_takes_any_message_raw_or_folded(text):
    for function in TEXT_FUNCTIONS:
        call = CALLS.get(function, function)
        call(text)
        call(folding.fold(text))


def observed(text):
    (post,) = observations_of([sighting(0, text)], familiar=())
    return post


@pytest.mark.parametrize("text", WORDLESS, ids=ascii)
def test_a_message_without_words_is_a_copy_of_nothing(text):
    post = observed(text)
    shape = post.fingerprint
    assert post.weight == Weight.NONE
    assert not shape.keys
    assert not len(shape.grams)


@pytest.mark.parametrize("markup", MARKUP)
@pytest.mark.parametrize("text", [NITRO, RANT])
def test_markup_at_the_start_of_a_post_does_not_make_it_a_quoted_log(markup, text):
    shape = observed(f"{markup} {text}").fingerprint
    assert shape.keys == observed(text).fingerprint.keys
    assert not shape.quotes_advert


def test_the_id_in_a_command_mention_is_not_text():
    assert skeleton("use </rank:123456789012345678>") == skeleton("use /rank")


@given(st.lists(MESSAGES, min_size=1, max_size=4))
def test_review_takes_any_messages(texts):
    watch = RaidDetector()
    for number, text in enumerate(texts * 4):
        watch.observe(*watch.read([sighting(number, text)]))
    for text in texts:
        differences.changes(sighting(0, text), texts[0])
        differences.added_words(text, texts[0])
    assert differences.added_words(texts[0], texts[0]) == ""


@pytest.fixture(scope="module")
def quantizer(light):
    return BinaryQuantizer(light.dimensions)


@settings(max_examples=50)
@given(st.lists(MESSAGES, max_size=5))
@example(WORDLESS)
@example(LINKS)
def test_any_messages_can_be_grouped(light, quantizer, texts):
    texts = texts * 2
    codes = quantizer.encode(light.encode(texts))
    groups = find_groups(texts, codes, light, MIN_SCORE)
    positions = [position for group in groups for position, _ in group.members]
    assert len(positions) == len(set(positions))


@settings(max_examples=200)
@given(MESSAGES, MESSAGES)
def test_suggestions_take_any_messages(asked, known):
    assert act_of(asked) in Act
    near_miss(terms_of(asked), terms_of(known))
    offered = decide(asked, [Candidate(1, known, 1, np.ones(1))])
    assert may_ask(asked) or not offered


@given(MESSAGES, MESSAGES)
def test_any_message_has_a_vector_of_length_one_or_zero(light, a, b):
    for text, vector in zip([a, b], light.encode([a, b]), strict=True):
        assert round(float(np.linalg.norm(vector)), 3) in (0, 1)
        assert bool(repeat_key(text)) == bool(folding.fold_with_links(text))
        assert bool(folding.fold(text)) == bool(light.encoder.identity(text))
    assert -1 <= compare(light, a, b).score <= 1


@given(MESSAGES)
def test_any_message_can_be_written_out_for_the_transformer(text):
    folded = folding.fold(text)
    assert bool(as_written(tokens.analyze(folded))) == bool(folded)
    assert bool(as_read(tokens.analyze(folded))) == bool(folded)


@given(MESSAGES, st.integers(20, 300))
def test_any_message_can_be_quoted_within_a_limit(text, limit):
    assert excerpts.length(excerpts.excerpt(text, EmptyGuild(), limit)) <= limit
    assert excerpts.length(excerpts.passage(text, EmptyGuild(), limit)) <= limit
    excerpts.escape(text).encode()
    excerpts.hide_spoilers(text)


@given(MESSAGES, MESSAGES, st.integers(20, 300))
def test_any_message_finds_itself_and_can_be_highlighted_within_a_limit(light, text, other, limit):
    corpus = Corpus([text, other], light)
    try:
        wording, *_ = TypedQuery(text, is_message=True).wordings(corpus.lexicon, {}, [])
    except InputError:
        assert not terms.terms_of(text)
        return
    assert '"' in text or corpus.search(text)[0].score > 0.99
    for quoted in (text, other):
        shown = excerpts.excerpt(
            quoted,
            EmptyGuild(),
            limit,
            highlights_in=lambda line: highlights(wording.keywords, line),
        )
        assert excerpts.length(shown) <= limit
        assert re.sub(r"\\.", "", shown).count("**") % 2 == 0
