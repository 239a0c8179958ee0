import re

import discord
import pytest
from world import OTHER, QUESTION, SAME, linked, shown

from s2v_cogs.ui.excerpts import length
from s2v_cogs.ui.responder import COMMANDS_A_MINUTE


@pytest.fixture
async def asked(world):
    message, _ = world.history(world.general, world.alice, SAME, OTHER)
    await world.index()
    return message


async def test_a_result_shows_excerpt_author_channel_date_score_and_link(world, asked):
    text = shown(await world.slash(world.bob, "similar", text=QUESTION))
    sent = int(discord.utils.snowflake_time(asked.id).timestamp())
    assert f"\n> {SAME}" in text
    assert re.search(rf"\*\*\d\d%\*\* · alice · #general · <t:{sent}:d>", text)
    assert f"(https://discord.com/channels/{world.guild.id}/{world.general.id}/{asked.id})" in text
    assert OTHER not in text


@pytest.mark.parametrize("command", ["!similar", "!유사", "!검색", "!비슷"])
async def test_the_prefix_form_answers_in_the_channel(world, asked, command):
    assert linked(await world.typed(world.bob, f"{command} {QUESTION}")) == [asked.id]


async def test_searching_for_a_message_leaves_it_out(world, asked):
    new = await world.bob.send(world.general, QUESTION)
    menu = await world.bob.context_menu(world.general, "Find similar", new)
    assert menu.response.ephemeral
    assert linked(menu.response) == [asked.id]
    assert linked(await world.typed(world.bob, "!similar", reply_to=new)) == [asked.id]
    assert await world.search(world.bob, new.jump_url) == [asked.id]
    assert await world.search_publicly(world.bob, new.jump_url) == [asked.id]
    assert await world.search(world.bob, QUESTION) == [new.id, asked.id]


async def test_another_copy_of_the_message_is_still_found(world, asked):
    copy = await world.bob.send(world.general, SAME)
    answer = await world.typed(world.bob, "!similar", reply_to=copy)
    assert linked(answer) == [asked.id]
    assert "번 올라옴" not in shown(answer)


async def test_nothing_similar_is_an_answer(world, asked):
    answer = await world.slash(world.bob, "similar", text="how do I resize a partition")
    assert shown(answer) == "Nothing similar found."


async def test_repeats_collapse_into_one_result_with_a_count(world):
    copies = world.history(world.general, world.alice, *[QUESTION] * 400, f"{QUESTION}?? ㅠㅠ")
    (other,) = world.history(world.general, world.bob, SAME)
    await world.index()
    answer = await world.slash(world.bob, "similar", text=QUESTION)
    assert linked(answer) == [copies[0].id, other.id]
    assert "said 401 times" in shown(answer)


async def test_filters_narrow_by_channel_thread_category_author_and_days(world):
    category = world.guild.create_category("support")
    help = world.guild.create_text_channel("help", category=category)
    thread = world.thread(help, "login", world.bob)
    (old,) = world.history(world.general, world.alice, f"{QUESTION} 하나")
    world.backend.advance_clock(10 * 86400)
    (in_help,) = world.history(help, world.alice, f"{QUESTION} 둘")
    (in_thread,) = world.history(thread, world.bob, f"{QUESTION} 셋")
    await world.index()

    async def found(**options):
        return set(await world.search(world.bob, **options))

    assert await found() == {old.id, in_help.id, in_thread.id}
    assert await found(channel=help) == await found(channel=category) == {in_help.id, in_thread.id}
    assert await found(channel=thread) == await found(author=world.bob) == {in_thread.id}
    assert await found(days=3) == {in_help.id, in_thread.id}
    assert len(await found(count=2)) == 2
    typed = f"{QUESTION} days:3 author:{world.alice.mention} channel:{help.mention} count:2"
    assert await world.search_publicly(world.bob, typed) == [in_help.id]


@pytest.mark.parametrize("private", [True, False])
async def test_more_results_come_by_button(world, private):
    messages = world.history(world.general, world.alice, *(f"{QUESTION} {n}" for n in range(7)))
    await world.index()
    if private:
        answer = await world.slash(world.bob, "similar", text=QUESTION)
    else:
        answer = await world.typed(world.bob, f"!similar {QUESTION}")
    first = linked(answer)
    turned = await world.bob.click(answer, label="More" if private else "더 보기")
    second = linked(turned.response)
    assert (len(first), len(second)) == (5, 2)
    assert {*first, *second} == {message.id for message in messages}
    back = await world.bob.click(turned.response, label="Back" if private else "이전")
    assert linked(back.response) == first


@pytest.mark.parametrize("restart", [True, False])
async def test_an_old_button_says_to_search_again(world, restart):
    world.history(world.general, world.alice, *(f"reset my password {n}" for n in range(7)))
    await world.index()
    answer = await world.typed(world.bob, "!similar reset my password")
    await (world.restart() if restart else world.env.advance_time(21 * 60))
    (sentence,) = (await world.bob.click(answer, label="More")).followups
    assert sentence.ephemeral
    assert "expired" in sentence.content


async def test_quotes_ping_nobody_and_fit_discords_limits(world):
    hostile = f"@everyone {world.bob.mention} [free](https://example.com) ||hidden|| "
    texts = [f"{n} {hostile} {QUESTION} " + "*_😀" * 500 for n in range(10)]
    world.history(world.guild.create_text_channel("_" * 100), world.member("_*" * 16), *texts)
    await world.index()
    answer = await world.typed(world.alice, f"!similar {QUESTION} free hidden count:10")
    assert len(linked(answer)) == 10
    assert length(answer.embeds[0].description) <= 4096
    for forbidden in ("@everyone", world.bob.mention, "[free](", "hidden"):
        assert forbidden not in shown(answer)
    assert not world.backend.get_message(world.general.id, answer.id).ping_user_ids


@pytest.mark.parametrize(
    ("typed", "sentence"),
    [
        ("!similar", "send it as a reply"),
        ("!similar 😀 <@123>", "no words"),
        ("!similar hello count:99", "from 1 to 10"),
        ("!similar hello channel:<#123>", "can't open that channel"),
        ("!similar https://discord.com/channels/1/2/3", "Check the link"),
        ("!유사", "답장으로 보내 주세요"),
    ],
)
async def test_a_mistake_gets_a_sentence(world, asked, typed, sentence):
    assert sentence in shown(await world.typed(world.bob, typed))


async def test_before_indexing_the_answer_says_how_to_start(world):
    assert "`/s2v index on`" in shown(await world.slash(world.bob, "similar", text=QUESTION))


async def test_a_search_in_a_direct_message_is_sent_back_to_the_server(world, asked):
    await world.bob.send_dm(f"!similar {QUESTION}")
    assert shown(world.bob.user.dm_channel.last_message) == "서버의 채널에서 써 주세요."


async def test_a_missing_embed_permission_is_named(world, asked):
    world.overwrite(world.general, world.backend.bot_user, embed_links=False)
    assert "링크 첨부 권한" in shown(await world.typed(world.bob, f"!similar {QUESTION}"))


async def test_a_failure_on_discords_side_becomes_a_sentence(world, asked):
    link = f"https://discord.com/channels/{world.guild.id}/{world.general.id}/{asked.id}"
    world.env.inject_error("GET", "/channels/*/messages/*", status=500)
    assert "Try again" in shown(await world.slash(world.bob, "similar", text=link))


async def test_the_cooldown_is_per_member_and_passes(world, asked):
    assert COMMANDS_A_MINUTE >= 20
    for _ in range(COMMANDS_A_MINUTE):
        assert await world.search(world.bob) == [asked.id]
    assert "Try again in 60 seconds" in shown(await world.slash(world.bob, "similar", text=SAME))
    assert await world.search(world.alice) == [asked.id]
    assert "erased" in shown(await world.slash(world.bob, "mydata forget"))
    await world.env.advance_time(61)
    assert await world.search(world.bob) == [asked.id]
