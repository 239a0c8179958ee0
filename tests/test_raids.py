"""The raid check on its own. Every text is model-written."""

import random
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from s2v.records.case import WINDOW, Change, Sighting
from s2v.records.ids import id_at
from s2v.records.message import Message, Place
from s2v.review import detector, differences
from s2v.review.detector import RaidDetector
from s2v.review.fingerprints import fingerprint_of
from s2v.search.letter_grams import grams_of, overlap
from s2v.text.disguises import skeleton

NITRO = "Free nitro for everyone, claim your gift before it ends https://gift.example/a"
KOREAN = "디스코드 니트로 무료로 드립니다 지금 바로 받아가세요"
RANT = "this server is run by clowns and everybody here should leave it right now before it dies"
NOW = 1_800_000_000


def sighting(number, text, author=None, channel=1, at=None, **options):
    place, author = Place(1, channel, channel), number + 1 if author is None else author
    message = Message(id_at(NOW) + number, place, author, "", text, 0)
    return Sighting(message, NOW + number if at is None else at, **options)


def cases(sightings, watch=None):
    """Return each case's kind with the numbers of its copies."""
    watch, found = RaidDetector() if watch is None else watch, {}
    for finding in filter(None, map(watch.observe, sightings)):
        numbers = [copy.message.id - id_at(NOW) for copy in finding.copies]
        found.setdefault(finding.raid, []).extend(numbers)
    return [(raid.kind, numbers) for raid, numbers in found.items()]


def posted(*texts, **options):
    return cases(sighting(number, text, **options) for number, text in enumerate(texts))


@pytest.mark.parametrize(
    ("plain", "disguised"),
    [
        ("free nitro", "f r.e-e  n_i*t/r·o"),
        ("free nitro", "fr\u200bee ni\u2060t\u00adro\u3164"),
        ("free nitro", "ｆｒｅｅ 𝐧𝐢𝐭𝐫𝐨"),
        ("FREE NITRO", "FRΕΕ ΝІТRО"),
        ("free nitro", "frее nіtrо"),
        ("free nitro", "ꜰʀᴇᴇ 🅽🅸🆃🆁🅾"),
        ("free nitro", "fr33 n1tr0"),
        ("free nitro", "f̷r̷é̷e̷e̷e̷ nïtrö"),
        ("free nitro", "<@123> free https://a.example/b nitro <:gift:456> 🎁"),
        ("무료 확인 없이", "ㅁㅜㄹㅛ ㅎㅗㅏㄱㅇㅣㄴ ㅇㅓㅂㅅㅇㅣ"),
        ("카지노 바카라", "ㅋrㅈl노 ㅂr카ㄹr"),
    ],
)
def test_a_disguise_leaves_the_skeleton_as_it_was(plain, disguised):
    assert skeleton(disguised) == skeleton(plain) != ""


@given(st.text(), st.lists(st.text(max_size=40), max_size=5))
def test_any_text_has_a_shape_and_overlap_is_the_cosine_of_gram_sets(text, others):
    fingerprint_of(text + "\ud800")
    grams, sets = grams_of(skeleton(text)), [grams_of(skeleton(each + text)) for each in others]
    exact = [len({*grams} & {*s}) / max(len(grams) * len(s), 1) ** 0.5 for s in sets]
    assert np.allclose(overlap(grams, sets), exact)


@pytest.mark.parametrize(
    "copies",
    [
        [
            NITRO,
            "F r e e  n i t r o for everyone, claim your gift before it ends https://b.example x9",
            "hey! free nіtrо for everybody, claim your present before it ends https://c.example",
            "> Free nitro for everyone, claim your gift before it ends https://d.example",
            "!free nitro for everyone, claim your gift before it ends https://e.example",
        ],
        [
            KOREAN,
            "디스코드 니트로 ㅁㅜㄹㅛ로 드립니다 지금 바로 받아가세요 a8Kd",
            f"안녕하세요 {KOREAN}",
        ],
        [RANT, RANT.upper() + " 7hq2", "hey all, " + RANT.replace("clowns", "idiots")],
        ["subscribe to me", "subscribe to me plz", "s.u.b.s.c.r.i.b.e to me", "subscribe to me 12"],
        [f"https://discord.gg/raid{n}" for n in range(4)],
        [f"https://gift-{n}.example/claim" for n in range(4)],
    ],
)
def test_altered_copies_from_several_accounts_make_one_case(copies):
    assert posted(*copies) == [("accounts", list(range(len(copies))))]


@pytest.mark.parametrize(
    "chorus",
    [
        "ㅋㅋㅋㅋㅋㅋㅋㅋㅋㅋㅋㅋㅋㅋㅋㅋㅋㅋㅋㅋㅋㅋㅋㅋㅋ",
        "hahahahahahahahahahahahahaha",
        "+1",
        "안녕하세요 여러분 오늘도 좋은 하루 보내세요",
        "민수님 생일 진심으로 축하드려요 오늘 하루 행복하게 보내세요!!",
        "빠른 업데이트 정말 감사합니다 항상 고생 많으십니다",
        "새해 복 많이 받으세요 올해도 잘 부탁드립니다",
        "삼가 고인의 명복을 빕니다",
        "good morning everyone, hope you all have a wonderful day",
        "thank you so much for all your hard work on this update",
        "Congratulations on 10k subscribers, you really deserve it! https://tenor.com/view/party-1",
        "welcome to the server, we are glad to have you here with us",
        "!play never gonna give you up by rick astley official video",
        "m!play https://youtu.be/abc",
        "$daily claim streak reward bonus",
        f"> {RANT}",
        "```\nTraceback (most recent call last):\nConnectionError: could not reach the server\n```",
        "[12:01:33] [ERROR] Failed to bind to port 25565, perhaps a server is already running",
    ],
)
def test_a_chorus_of_thirty_is_no_raid(chorus):
    assert posted(*[chorus] * 30) == []


@pytest.mark.parametrize(
    "form",
    [
        "Name: {}\nWhere are you from: {}\nFavourite game of all time: {}\nHow did you find us: x",
        "닉네임: {} / 사는 지역: {} / 주로 하는 게임: {} / 접속 가능한 시간대: 저녁",
        "**What should we call you?** {}\n**Which city do you live in?** {}\n**Best game?** {}",
        "1. What should we call you? {}\n2. Which city do you live in? {}\n3. Best game? {}",
        "[닉네임] {}\n[현재 거주하는 지역] {}\n[가장 자신있는 게임] {}",
    ],
)
def test_a_form_counts_by_its_answers(form):
    answers = ["ann oslo chess", "bo lima tetris", "cy cairo doom", "di pune go", "ed kyiv myst"]
    assert posted(*(form.format(*each.split()) for each in answers)) == []
    assert len(posted(*[form.format("x", NITRO, "y")] * 3)) == 1


def test_links_that_people_share_are_no_raid():
    assert posted(*(f"https://www.youtube.com/watch?v={n}" for n in range(10))) == []
    slow = (sighting(n, f"https://blog{n}.example/post", at=NOW + 130 * n) for n in range(10))
    assert cases(slow) == []
    talk = [sighting(n, "ok", author=n) for n in range(5)]
    assert cases(talk + [sighting(5 + n, f"https://b{n}.example", n) for n in range(5)]) == []


def test_quoting_spam_to_warn_of_it_is_no_copy():
    warning = f"> {NITRO}\ndo not click that, it is a scam"
    assert posted(NITRO, warning, warning, warning, NITRO, NITRO) == [("accounts", [0, 4, 5])]
    assert len(posted(warning, warning, warning)) == 1


def test_one_account_makes_a_case_only_across_channels():
    assert posted(*[RANT] * 10, author=7) == []
    spread = (sighting(n, RANT, author=7, channel=n + 1) for n in range(3))
    assert cases(spread) == [("channels", [0, 1, 2])]


def test_sensitivity_sets_how_many_copies_it_takes():
    def needed(level):
        return next(count for count in range(1, 9) if posted(*[NITRO] * count, level=level))

    assert [needed(level) for level in ("high", "normal", "low")] == [2, 3, 5]


def test_copies_are_forgotten_after_the_window_but_a_case_goes_on():
    assert cases(sighting(n, NITRO, at=NOW + n * WINDOW * 0.6) for n in range(9)) == []
    times = [0, 1, 2, 1500, 3000, 9000]
    late = (sighting(n, NITRO, at=NOW + at) for n, at in enumerate(times))
    assert cases(late) == [("accounts", [0, 1, 2, 3, 4])]


def test_two_raids_at_once_make_two_cases_without_bystanders():
    texts = [NITRO, KOREAN, "is nitro worth it?", NITRO, KOREAN, KOREAN, NITRO, "니트로 얼마예요"]
    assert posted(*texts) == [("accounts", [1, 4, 5]), ("accounts", [0, 3, 6])]


def test_a_cleared_text_is_excused_until_it_gains_a_link():
    cleared = RaidDetector()
    cleared.cleared = [fingerprint_of(RANT)]
    assert cases((sighting(n, f"{RANT} {n}") for n in range(5)), cleared) == []
    assert cases((sighting(n, f"{RANT} https://a.example") for n in range(5, 8)), cleared)


def test_a_flood_of_distinct_posts_keeps_memory_bounded(monkeypatch):
    monkeypatch.setattr(detector, "MAX_RECENT_MESSAGES", 100)
    rng, flooded = random.Random(0), RaidDetector()

    def held_after(numbers):
        for n in numbers:
            text = NITRO if n % 2 else "".join(rng.choices("bcdfgjkmnpqtuvwxyz ", k=200))
            flooded.observe(sighting(n, text, at=NOW))
        return tracemalloc.get_traced_memory()[0]

    held_after(range(10))
    tracemalloc.start()
    first, later = held_after(range(10, 400)), held_after(range(400, 1600))
    tracemalloc.stop()
    assert later < 1.5 * first


@pytest.mark.parametrize(
    ("copy", "expected"),
    [
        (NITRO, Change(0)),
        (NITRO.replace("Free", "F.r.e.e"), Change.SPACING),
        (NITRO.replace("Free", "Fr\u200bee"), Change.INVISIBLE),
        (NITRO.replace("nitro", "nіtrо"), Change.LOOK_ALIKES),
        (NITRO.replace("gift.example", "b.example") + " zq81", Change.LINKS | Change.WORDING),
    ],
)
def test_a_copy_says_how_it_differs(copy, expected):
    assert differences.changes(sighting(0, copy), NITRO) == expected
