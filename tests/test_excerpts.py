import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from s2v_cogs.ui.excerpts import SPOILER, excerpt, length


class EmptyGuild:
    def get_member(self, id):
        return None

    get_role = get_member


def quote(text, limit=200):
    return excerpt(text, EmptyGuild(), limit)


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ("**a** _b_ `c`\n> d", r"\*\*a\*\* \_b\_ \`c\` \> d"),
        ("# big - c#", r"\# big - c#"),
        ("[a](https://x.example) [b](c)", r"\[a\]\(<https://x.example>\) \[b\]\(c\)"),
        ("https://x.example/a_b_c", "<https://x.example/a_b_c>"),
        ("@here <@1> <@&2> <:wave:3> <#4>", "@\u200bhere <@1> <@&2> :wave: <#4>"),
        ("a ||b|| c ||d\ne|| f", f"a {SPOILER} c {SPOILER} f"),
        ("`a || b` ||secret|| `c || d`", rf"\`a {SPOILER} d\`"),
        (f"https://x.example/{'a' * 200} how?", "x.example/… how?"),
        ("left\u202eright", "left right"),
    ],
)
def test_quoting(text, quoted):
    assert quote(text) == quoted


def test_a_spoiler_stays_hidden_when_the_cut_falls_inside_it():
    assert quote("it ends with ||" + "secret " * 99 + "||", 30) == f"it ends with {SPOILER}"


MARKUP = [*"[]()*_~|`\\<>@#: \n😀a", "||", "https://x.example/", "<@1>", "everyone"]


@given(st.lists(st.sampled_from(MARKUP), max_size=60).map("".join), st.integers(5, 80))
def test_no_markup_survives_and_the_limit_holds(text, limit):
    quoted = quote(text, limit)
    assert length(quoted) <= limit
    bare = re.sub(r"\\.|<@1>|<https://[^\s<>\[\]()|`*\\]+>", "", quoted)
    assert not re.search(r"[\[\]()*_~|`\\<>\n]|@[^\u200b]", bare)
