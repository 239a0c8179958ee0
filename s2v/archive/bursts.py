"""Tell which of a member's quick messages are one utterance: "탈것은", then "어떻게 얻어요?"."""

from collections.abc import Sequence

from s2v.isolation import isolated
from s2v.records.conversation import ASKING, Act
from s2v.records.ids import IDS_A_MILLISECOND, time_of
from s2v.records.message import Sender
from s2v.store.tables.segments import StoredMessage
from s2v.text.folding import fold
from s2v.text.passages import LONG_MESSAGE_CHARACTERS
from s2v.text.tokens import ends_a_sentence, korean_share

LONGEST_PAUSE_SECONDS = 30
PAUSE_IDS = (LONGEST_PAUSE_SECONDS * 1000 + 1) * IDS_A_MILLISECOND
_LONGEST_INTERRUPTED_PAUSE_SECONDS = 10
"""If someone else has written meanwhile, what comes later than this may be an answer to them."""
MOST_PIECES = 6
_FRAGMENT_WORDS = {"ko": 2, "en": 4}
_AFTERTHOUGHT_WORDS = {"ko": 3, "en": 4}


def bursts(messages: Sequence[StoredMessage]) -> list[list[StoredMessage]]:
    """Divide a place's messages, given earliest first, into utterances. Most are one message."""
    found: list[list[StoredMessage]] = []
    latest_by_author: dict[int, list[StoredMessage]] = {}
    previous = None
    for each in messages:
        burst = latest_by_author.get(each.message.author_id)
        if burst and _continues(burst, each, was_interrupted=burst[-1] is not previous):
            burst.append(each)
        else:
            found.append([each])
            latest_by_author[each.message.author_id] = found[-1]
        previous = each
    return found


def _continues(
    burst: Sequence[StoredMessage], new: StoredMessage, *, was_interrupted: bool
) -> bool:
    last = burst[-1]
    pause = time_of(new.message.id) - time_of(last.message.id)
    if pause > (_LONGEST_INTERRUPTED_PAUSE_SECONDS if was_interrupted else LONGEST_PAUSE_SECONDS):
        return False
    if len(burst) == MOST_PIECES or new.message.sender != Sender.MEMBER:
        return False
    if new.message.reply_to not in (None, *(piece.message.reply_to for piece in burst)):
        return False
    if was_interrupted and (last.act in ASKING or new.act == Act.THANKS):
        return False
    texts = [last.message.text, new.message.text]
    if max(map(len, texts)) > LONG_MESSAGE_CHARACTERS:
        return False
    return isolated(_read_as_one, False)(*map(fold, texts))


def _read_as_one(first: str, second: str) -> bool:
    """Whether either of two folded texts is too little to stand alone."""
    if first == second:
        return False
    language = "ko" if korean_share(first + second) else "en"
    return len(second.split()) <= _AFTERTHOUGHT_WORDS[language] or _is_fragment(first, language)


def is_unfinished(text: str) -> bool:
    """Whether a message is too little to stand alone, so that its author may be going on."""
    folded = fold(text)
    return _is_fragment(folded, "ko" if korean_share(folded) else "en")


def _is_fragment(folded: str, language: str) -> bool:
    return len(folded.split()) <= _FRAGMENT_WORDS[language] or not ends_a_sentence(folded)
