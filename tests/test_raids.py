"""The raid check on its own. Every text is model-written."""

import random
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from s2v.records.case import (
    GROWS_FOR,
    SLOW_WINDOW,
    WINDOW,
    Change,
    File,
    Reason,
    Sighting,
    Standing,
)
from s2v.records.ids import id_at
from s2v.records.message import Message, Place
from s2v.review import differences, patterns
from s2v.review.detector import RaidDetector
from s2v.review.familiar import sites_in_history
from s2v.review.fingerprints import hash_of
from s2v.review.membership import Membership
from s2v.review.verdicts import Verdicts
from s2v.search.letter_grams import GramTable, grams_of, overlap
from s2v.text.disguises import is_disguised, skeleton

NITRO = "Free nitro for everyone, claim your gift before it ends https://gift.example/a"
KOREAN = "디스코드 니트로 무료로 드립니다 지금 바로 받아가세요"
RANT = "this server is run by clowns and everybody here should leave it right now before it dies"
NOW = 1_800_000_000
REGULAR = {"standing": Standing.REGULAR}


def sighting(number, text, author=None, channel=1, at=None, **options):
    place, author = Place(1, channel, channel), number + 1 if author is None else author
    message = Message(id_at(NOW) + number, place, author, "", text, 0)
    return Sighting(message, NOW + number if at is None else at, **options)


def findings(sightings, watch):
    observed = (watch.observe(*watch.read([each])) for each in sightings)
    return [finding for finding in observed if finding]


def fingerprint_of(text, **options):
    (post,) = RaidDetector().read([sighting(0, text, **options)])
    return post.fingerprint


def cases(sightings, watch=None):
    """Return each case's kind with the numbers of its copies."""
    watch, found = RaidDetector() if watch is None else watch, {}
    for finding in findings(sightings, watch):
        numbers = [copy.sighting.message.id - id_at(NOW) for copy in finding.copies]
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
    ((_, numbers),) = posted(*copies)
    assert numbers == list(range(len(copies)))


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
        "m!play https://youtu.be/abc",
        "$daily claim streak reward bonus",
        "did the servers just go down or is it only me",
        "지금 접속 되시는 분 있나요 로그인 화면에서 안 넘어가요",
        "need two more for the raid tonight, tank and healer, dm me",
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
    assert posted(*(f"https://b{n}.example" for n in range(5)), **REGULAR) == []
    assert posted(*(f"read https://manual.example/{page}" for page in "abcd")) == []


def test_quoting_spam_to_warn_of_it_is_no_copy():
    warning = f"> {NITRO}\ndo not click that, it is a scam"
    assert posted(NITRO, warning, warning, warning, NITRO, NITRO, **REGULAR) == [
        ("accounts", [0, 4, 5])
    ]
    assert [numbers for _, numbers in posted(NITRO, NITRO, NITRO, warning, NITRO)] == [[0, 1, 2, 4]]
    assert len(posted(*[warning] * 3)) == 1, "newcomers that all warn of what nobody posted"


def test_one_account_makes_a_case_across_channels_or_by_flooding_one():
    spread = (sighting(n, RANT, author=7, channel=n + 1) for n in range(3))
    assert cases(spread) == [("channels", [0, 1, 2])]
    assert posted(*[RANT] * 4, author=7) == []
    assert posted(*[RANT] * 10, author=7, **REGULAR) == [("flood", list(range(10)))]
    assert posted(*["owo hunt"] * 30, author=7) == []


@pytest.mark.parametrize(
    "text",
    [
        RANT,
        "!play never gonna give you up by rick astley official video",
        "balance changes for next season are up https://ourgame.example/news/41",
        "이번 주 업데이트 내용 올라왔네요 https://ourgame.example/news/41",
    ],
)
def test_regulars_may_all_say_the_same(text):
    assert posted(*[text] * 10, **REGULAR) == []


def test_one_disguised_copy_gives_a_raid_by_old_accounts_away():
    disguised = RANT.replace("clowns", "c.l.o.w.n.s")
    assert [numbers for _, numbers in posted(RANT, disguised, RANT, **REGULAR)] == [[0, 1, 2]]


def test_a_helper_may_repeat_a_link_but_not_in_six_channels_in_a_minute():
    text = "the setup guide explains this, see step 3 https://wiki.ourgame.example/setup"

    def spread(seconds_apart):
        return [sighting(n, text, 7, n + 1, NOW + n * seconds_apart, **REGULAR) for n in range(6)]

    assert cases(spread(70)) == []
    assert cases(spread(10)) == [("channels", list(range(6)))]


def test_staff_may_announce_but_a_stolen_staff_account_is_a_case_that_is_never_certain():
    def spread(text, channels):
        posts = [sighting(n, text, 7, n + 1, standing=Standing.STAFF) for n in range(channels)]
        return findings(posts, RaidDetector())

    assert spread("@everyone sign up for the winter cup by Friday https://cup.example", 4) == []
    (finding,) = spread(NITRO, 6)
    assert [copy.membership for copy in finding.copies] == [Membership.LIKELY] * 6


def test_a_feed_may_repeat_itself_but_a_webhook_may_not_advertise():
    builds = [f"Build {n} of the launcher passed on main https://ci.example/{n}" for n in range(20)]
    assert posted(*builds, author=7, standing=Standing.WEBHOOK) == []
    assert len(posted(*[NITRO] * 4, author=7, standing=Standing.WEBHOOK)) == 1


@pytest.mark.parametrize("text", ["cheap rank boosting, fast and safe, add me to order", RANT])
@pytest.mark.parametrize(
    "wrapper", ["> {}", ">>> {}", "```\n{}\n```", "||{}||", "!{}", "pls {}", "t!help {}", "hi! {}"]
)
def test_no_wrapper_switches_the_check_off(text, wrapper):
    assert len(posted(*[wrapper.format(text)] * 4)) == 1


def test_one_post_is_a_case_only_from_a_newcomer_with_a_trick():
    masked = "look at this [store.steampowered.com/gift](https://st0re.example/gift)"
    for text in (masked, "@everyone new event, come see https://event.example"):
        assert posted(text) == [("advert", [0])]
        assert posted(text, **REGULAR) == []
    assert posted("my notes are in [setup.py](https://notes.example/setup.py)") == []


def test_a_wave_of_different_scams_does_not_flood_the_log():
    texts = ["nitro drop", "skin raffle is live", "새 이벤트 시작", "verify your wallet"]
    wave = [f"@everyone {text} https://site{n}.example" for n, text in enumerate(texts)]
    assert [numbers for _, numbers in posted(*wave)] == [[0], [1], [2, 3]]


def test_one_domain_under_different_texts_is_a_case_unless_it_is_familiar():
    openings = ["is this you lol", "paid out twice for me", "omg look", "worth a try", "we won"]
    texts = [f"{words} https://s{n}.prize.co.kr/{n}" for n, words in enumerate(openings)]
    assert [numbers for _, numbers in posted(*texts)] == [[0, 1, 2, 3, 4]]
    allowing = RaidDetector()
    allowing.familiar.allowed = {hash_of("prize.co.kr")}
    assert cases((sighting(n, text) for n, text in enumerate(texts)), allowing) == []
    # Each of these has another owner.
    slow = [f"{words} https://s{n}.github.io" for n, words in enumerate(openings)]
    assert cases(sighting(n, text, at=NOW + 130 * n) for n, text in enumerate(slow)) == []


def test_a_site_is_familiar_once_members_have_linked_it_for_days():
    def linked(*days_and_authors):
        return sites_in_history(
            Message(id_at(NOW + day * 86_400), Place(1, 1, 1), author, "", "https://a.example", 0)
            for day, author in days_and_authors
        )

    assert linked((0, 1), (5, 2)) == {hash_of("a.example")}
    assert linked((0, 1), (5, 1)) == linked((0, 1), (0, 2), (1, 3)) == set()


def test_regulars_may_share_one_file_but_not_a_set_of_them():
    files = tuple(File(f"{n}.png", signature=str(n)) for n in range(4))
    assert posted(*[""] * 6, files=files[:1], **REGULAR) == []
    assert len(posted(*[""] * 3, files=files[:1])) == 1
    assert len(posted(*[""] * 3, files=files, **REGULAR)) == 1


def test_sensitivity_sets_how_many_copies_it_takes():
    def needed(level):
        return next(
            count for count in range(1, 9) if posted(*[NITRO] * count, level=level, **REGULAR)
        )

    assert [needed(level) for level in ("high", "normal", "low")] == [2, 3, 5]


def test_a_slow_raid_is_a_case_that_says_so():
    hourly = [sighting(n, KOREAN, at=NOW + 3600 * n) for n in range(3)]
    (finding,) = findings(hourly, RaidDetector())
    assert Reason.SLOW | Reason.NEWCOMERS | Reason.ADVERT in finding.raid.reasons
    assert cases(sighting(n, KOREAN, at=NOW + n * SLOW_WINDOW * 0.6) for n in range(9)) == []


def test_a_post_of_someone_who_opted_out_is_held_for_minutes_only():
    watch = RaidDetector()
    private, public = sighting(0, KOREAN, is_private=True), sighting(1, RANT)
    findings([private, public], watch)
    watch.expire(NOW + WINDOW + 2)
    assert not watch.waiting.get(private.message.id)
    assert watch.waiting.get(public.message.id)


def test_a_case_takes_in_copies_until_it_has_been_quiet_for_hours():
    times = [0, 1, 2, GROWS_FOR, 2 * GROWS_FOR, 4 * GROWS_FOR]
    late = (sighting(n, KOREAN, at=NOW + at) for n, at in enumerate(times))
    assert cases(late) == [("accounts", [0, 1, 2, 3, 4])]


def test_chatter_does_not_push_a_slow_raid_out(monkeypatch):
    monkeypatch.setattr(patterns, "MAX_RECENT_POSTS", 20)
    rng = random.Random(0)
    noise = ("".join(rng.choices("bcdfgjkmnpqtuvwxyz ", k=80)) for _ in range(100))
    posts = [sighting(2 + n, text, **REGULAR) for n, text in enumerate(noise)]
    raid = [sighting(n, KOREAN) for n in (0, 1, 200)]
    assert cases(raid[:2] + posts + raid[2:]) == [("accounts", [0, 1, 200])]


@given(st.lists(st.tuples(st.text("abc", max_size=12), st.booleans()), max_size=30))
def test_a_gram_table_finds_what_comparing_one_by_one_does(steps):
    table, held = GramTable(), {}
    for number, (text, removes_earliest) in enumerate(steps):
        grams = grams_of(text)
        scores = overlap(grams, list(held.values()))
        expected = [id for id, score in zip(held, scores, strict=True) if score >= 0.51]
        assert table.overlapping(grams, 0.51) == expected
        table.add(number, grams)
        held[number] = grams
        if removes_earliest:
            table.remove(min(held))
            del held[min(held)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("f.r.e.e n.i.t.r.o today", True),
        ("frее nіtrо fоr yоu", True),
        ("ㅁㅜㄹㅛ ㅈㅣ급", True),
        ("e.g. the file in /etc/apt/sources.list.d/ on x64", False),
        ("привет, как дела? ㅋㅋㅠㅠ 👨‍👩‍👧‍👦", False),
    ],
)
def test_a_disguise_is_told_from_honest_spelling(text, expected):
    assert is_disguised(text) == expected


def test_two_raids_at_once_make_two_cases_without_bystanders():
    texts = [NITRO, KOREAN, "is nitro worth it?", NITRO, KOREAN, KOREAN, NITRO, "니트로 얼마예요"]
    assert sorted(numbers for _, numbers in posted(*texts)) == [[0, 3, 6], [1, 4, 5]]


def test_a_cleared_text_is_excused_until_it_gains_a_link():
    cleared = RaidDetector()
    cleared.verdicts = Verdicts(cleared=[fingerprint_of(RANT)])
    assert cases((sighting(n, f"{RANT} {n}") for n in range(5)), cleared) == []
    assert cases((sighting(n, f"{RANT} https://a.example") for n in range(5, 8)), cleared)


def test_a_flood_of_distinct_posts_keeps_memory_bounded(monkeypatch):
    monkeypatch.setattr(patterns, "MAX_RECENT_POSTS", 100)
    monkeypatch.setattr(patterns, "MAX_SLOW_POSTS", 100)
    rng, flooded = random.Random(0), RaidDetector()

    def held_after(numbers):
        for n in numbers:
            text = NITRO if n % 2 else "".join(rng.choices("bcdfgjkmnpqtuvwxyz ", k=200))
            findings([sighting(n, text, at=NOW)], flooded)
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
