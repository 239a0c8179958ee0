"""A corpus of seeded, model-written sentences on three subjects, with some jargon."""

import random

_WORDS = {
    "game": "보스 던전 무기 파티 스킬 공략 사냥 방패 마법 경험치 zorq",
    "home": "아파트 전세 월세 분양 청약 집값 대출 매매 이사 임대 주택",
    "food": "김치 라면 치킨 국수 만두 식당 점심 간식 반찬 찌개 배달",
}
SUBJECTS = {subject: words.split() for subject, words in _WORDS.items()}
_FILLERS = ["오늘", "어제", "내일", "요즘", "친구", "동생", "우리", "정말", "조금", "다시", "아직"]
_FILLERS += ["먼저", "혼자", "같이", "결국", "가끔", "주말", "아침", "저녁", "올해", "작년", "방금"]
_ENDINGS = ["궁금해요", "어렵네요", "좋아요", "알아봤어요", "봤어요", "걱정돼요"]


def sentences(count, seed=0):
    """Return pairs of a subject and a sentence."""
    rng, found = random.Random(seed), []
    for subject in rng.choices(list(SUBJECTS), k=count):
        words = [rng.choice(_FILLERS), *rng.sample(SUBJECTS[subject], 3), rng.choice(_ENDINGS)]
        found.append((subject, " ".join(words)))
    return found
