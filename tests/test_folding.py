import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from s2v.text.folding import fold
from s2v.text.tokens import analyze


@pytest.mark.parametrize(
    ("typed", "folded"),
    [
        (unicodedata.normalize("NFD", "잘 어울려요"), "잘 어울려요"),
        ("ＥＲＲＯＲ　４０４！", "error 404!"),
        ("무\u200b료\u3164 ni\u00adtro\ufeff", "무료 nitro"),
        ("웃기다ㅋㅋㅋㅋㅋㅋㅠㅠㅠ", "웃기다ㅋㅋㅠㅠ"),
        ("\uffbb\uffbb\uffbb", "ㅋㅋ"),
        ("sooooooo good!!!!!", "sooo good!!"),
        ("10000 0xFFFFFFFF Diablo III", "10000 0xffffffff diablo iii"),
        ("<@1> <@!2> <@&3> <#4> @everyone hi <:wave:5><a:x:6> <t:7:R> 👋🏽", "hi"),
        ("see https://a.example/b?c=1 and <https://a.example> www.a.example", "see and"),
        ("[the guide](https://a.example) </s2v status:9>", "the guide /s2v status"),
        ("> **bold** ||spoiler|| `code`\n# ~~old~~\n```py\nx_y```", "bold spoiler code old x_y"),
        ("a\x00b\ud800c", "abc"),
        ("C++ c# 2 > 1", "c++ c# 2 > 1"),
    ],
)
def test_folding(typed, folded):
    assert fold(typed) == folded


@pytest.mark.parametrize(
    "text", ["", " \n", "😀👍🏽❤️", "?!...", "<:a:1>", "https://a.example", "ℹ️"]
)
def test_text_without_words_folds_to_nothing(text):
    assert fold(text) == ""


@given(st.text(st.sampled_from("가각힣어울려 aZ9é"), max_size=30), st.randoms())
def test_unicode_form_case_and_invisible_characters_change_nothing(text, rng):
    decomposed = unicodedata.normalize("NFD", text.upper())
    disguised = "".join(c + rng.choice(["", "", "\u200b", "\u2060"]) for c in decomposed)
    assert fold(disguised) == fold(text)


@given(st.lists(st.sampled_from([*"가ㅋㅠaZ0 .,?!:;'\"()^~%-", "WWW.", "0x", "aaaa"]), max_size=20))
def test_the_short_cut_for_plain_text_changes_nothing(pieces):
    text = "".join(pieces)
    assert fold(text) == fold(f"{text}\u200b")


@pytest.mark.parametrize(
    ("text", "stems"),
    [
        ("옷이랑 어울려요", ["옷", "어울리"]),
        ("많이 아파요", ["많이", "아프"]),
        ("node.js 설치가 안 돼요 0x80070005", ["설치", "안", "되", "node", "js", "0x80070005"]),
    ],
)
def test_stems_drop_particles_and_endings_and_keep_latin_and_digits(text, stems):
    assert list(analyze(text).stems) == stems
