"""Tell a question by its form. Chat often leaves out the question mark."""

import re

_ENGLISH_OPENING = re.compile(
    r"(?:how|what|when|where|which|who|why|any(?:one|body)"
    r"|am|are|can|could|did|do|does|has|have|is|may|should|will|would)\b(?!'t)"
)
_KOREAN_WORD_OR_ENDING = re.compile(
    r"어떻게|어떡|어디|언제|누구|누가|왜|뭐|무엇|무슨|몇|얼마|어떤|어느|어때"
    r"|(?:나요|까요|[인은는한된]가요?|냐|[할될을일]까|니까)\W*$"
)


def is_question(text: str) -> bool:
    """Say whether one folded sentence is a question."""
    if text.endswith("?"):
        return True
    return bool(_ENGLISH_OPENING.match(text) or _KOREAN_WORD_OR_ENDING.search(text))
