"""The scenes in Discord, which the real bot plays in simcord, on one indexed server.

Any scene can run without the others. Those that erase come last. The spam is model-written.
"""

import asyncio
import importlib
from functools import partial

import simcord

from benchmarks.commands.client import Client, checked
from benchmarks.commands.job import serve
from benchmarks.commands.server import Server, write_config

_SETTLE_SECONDS = 3600
_BURST_ENDED_SECONDS = 5
_COOLDOWN_SECONDS = 61
_MESSAGES_TO_A_RAIDER = 300
_FEWEST_RAIDERS = 5
_NITRO_SPAM = "Free nitro for everyone, claim your gift before it ends https://gift.example/a"
_COIN_SPAM = "코인 리딩방 무료 입장, 지금 가입하면 수익 300% 보장합니다 https://coin.example/b"
_SKIN_SPAM = "Selling cheap accounts and rare skins, message me for the prices"
_MATCHES = "Similar messages"


async def indexing(client):
    await client.server.write_history(client.job.read("history"))
    await client.slash("s2v language", language="en", expect="English")
    await client.slash("s2v index on", expect="History is read: [1-9]")


async def searching(client):
    server = client.server
    for number, query in enumerate(client.job.read("queries")):
        await client.slash("similar", text=query, expect=_MATCHES)
        await client.slash("similar", text=query, days=7, variant="days:", expect=_MATCHES)
        await client.typed("similar", query, expect=_MATCHES)
        await client.autocomplete("similar", "text", query[:-1])
        question = server.message(f"question {number}")
        await client.menu("Find similar", question, expect=f"{_MATCHES}|Nothing similar")
    first, second, *_ = client.job.read("queries")
    await client.slash("similar", text=first, answered=True, variant="answered:", expect=_MATCHES)
    both = f"{first} {second}"  # so that there is a second page
    page = await client.slash("similar", text=both, count=1, variant="count:", expect=_MATCHES)
    await client.click("/similar, More", page, "More", expect=_MATCHES)


async def comparing(client):
    first, *others = client.job.read("queries")
    for other in others:
        await client.slash("compare", a=first, b=other, expect="Similarity")


async def helping(client):
    await client.slash("s2v help", expect="For everyone")
    await client.slash("s2v setup", expect="Set up this server")


async def setting(client):
    channel = client.server.channels["talk-0"]
    await client.slash("s2v status", expect="up to date")
    await client.slash("s2v slang add", word="gb", meaning="group buy", expect="now finds")
    await client.slash("s2v slang list", expect="group buy")
    await client.slash("s2v slang remove", word="gb", expect="I forgot")
    await client.slash("s2v bots on", channel=channel, expect="are now stored")
    await client.slash("s2v bots off", channel=channel, expect="are off|Go ahead")


async def replaying(client):
    await client.slash("s2v review replay", expect=r"[1-9][\d,]* posts from 7 days")


async def grouping(client):
    await client.slash("s2v review groups", expect=r"among [1-9][\d,]* posts")


async def reporting(client):
    await client.slash("s2v report", expect="Questions and answers")
    await client.typed("s2v report", expect="Questions and answers")


async def answering(client):
    answer_number = r"#\d+"
    table = (client.job.inputs / "answers.csv").read_bytes()
    query = client.job.read("queries")[0]
    queue = await client.slash("s2v answers queue", expect="Questions and their likely answers")
    if queue:
        await client.click("/s2v answers queue, Approve", queue, "Approve.*", expect="likely")
    await client.slash("s2v answers import", file=("answers.csv", table), expect="Added: [1-9]")
    await client.slash("s2v answers list", expect=answer_number)
    await client.slash("s2v answers list", text=query, variant="text:", expect=answer_number)
    await client.slash("s2v answers export", expect="Here are the confirmed answers")
    await client.slash("s2v answers add", question="행사 언제 해요?", answer="9시", expect="Added")
    await client.autocomplete("s2v answers edit", "id", "행사")
    await client.slash("s2v answers retire", id=1, expect="is retired")
    await client.slash("s2v answers edit", id=1, answer="금요일 9시", expect="is updated")
    await client.menu("Mark as answer", client.server.message("answer 1"), expect="Marked")
    link = client.server.message("answer 3").jump_url
    await client.slash("s2v answers mark", link=link, expect="Marked")


async def suggesting(client):
    server = client.server
    channel = server.channels["help-0"]
    await client.slash("s2v suggest on", channel=channel, expect="I offer earlier answers")
    offered = []
    for member, query in zip(server.members, client.job.read("queries"), strict=False):
        await server.env.advance_time(_COOLDOWN_SECONDS)
        async with client.timing("A question in a help channel", is_command=False):
            question = await member.send(channel, query)
            await server.env.advance_time(_BURST_ENDED_SECONDS)
        if channel.last_message.author.bot:
            offered.append(channel.last_message)
    if not offered:
        raise SystemExit("No repeated question got a suggestion.")
    await client.click("A suggestion, Solved it", offered[0], "Solved it", expect="Glad|solved")
    await client.menu("Suggest a reply", question, expect="Earlier answers")
    await client.slash("s2v suggest off", expect="no more answers")


async def reviewing(client):
    server = client.server
    channel = server.channels["talk-1"]
    await client.slash("s2v review on", channel=server.log, expect="I am watching")
    await client.slash("s2v review exempt", channel=channel, expect="exempt")
    await client.slash("s2v review include", channel=channel, expect="sensitivity")
    await client.slash("s2v review sensitivity", level="normal", expect="normal sensitivity")
    await client.slash("s2v review allow", domain="example.com", expect="familiar")
    await client.slash("s2v review disallow", domain="example.com", expect="no longer")
    await client.slash("s2v review auto", cases="spam", action="off", expect="Automatic action")
    await client.slash("s2v review ping", expect="ping nobody")

    async with client.timing("New messages, 2% as many", is_command=False):
        for number, text in enumerate(client.job.read("new_messages")):
            server.post(channel, server.members[number % len(server.members)], text)
    case = await _raid(client, channel, _NITRO_SPAM)
    await client.slash("s2v review queue", expect="Open cases")
    panel = await client.click("A case, Delete copies", case, "Delete copies", expect="Deselect")
    await client.click("A case, deleting", panel, r"Delete \d+ copies", expect="Deleted [1-9]")
    await client.click("A case, Confirm as spam", case, "Confirm as spam", expect="Confirmed")
    case = await _raid(client, channel, _COIN_SPAM)
    panel = await client.click("A case, Clean up", case, "Clean up", expect="Deselect")
    await client.click("A case, cleaning up", panel, r"Clean up \d+ copies", expect="Deleted [1-9]")
    advert = await server.members[0].send(channel, _SKIN_SPAM)
    await client.menu("Report as spam", advert, expect=r"Case \d+")
    await client.slash("s2v review off", expect="stopped watching")


async def _raid(client, channel, spam):
    """Have new members post a text, and return its case. A larger server gets a larger raid."""
    server = client.server
    count = max(len(client.job.read("history")) // _MESSAGES_TO_A_RAIDER, _FEWEST_RAIDERS)
    raiders = server.join(count)
    async with client.timing("A raid", is_command=False):
        for raider in raiders:
            server.post(channel, raider, spam)
    return checked("A raid", server.log.last_message, r"Case \d+")


async def hosting(client):
    """Call the plugin's API, as a host bot would."""
    bot = client.server.env.bot
    s2v = bot.get_cog("S2V")
    if not client.job.can_run("The cog S2V", hasattr(s2v, "search")):
        return
    lobby = bot.get_channel(client.server.lobby.id)
    answers = []
    for query in client.job.read("queries"):
        async with client.timing("S2V.search", is_command=False):
            assert await s2v.search(query, shown_in=lobby)
        async with client.timing("S2V.suggest", is_command=False):
            answers += await s2v.suggest(query, shown_in=lobby)
    assert answers
    rows = client.job.read("rows")
    async with client.timing("S2V.encode", is_command=False):
        assert len(await s2v.encode(rows)) == len(rows)


async def restarting(client):
    """Restart the bot, and meanwhile copy its store for the commands of an operator."""
    server = client.server
    await server.stop_bot()
    server.copy_store(client.job)
    with client.stopwatch.timing("Starting the bot"):
        await server.start_bot()
    query = client.job.read("queries")[0]
    await client.slash("similar", text=query, variant="(the first)", expect=_MATCHES)


async def forgetting(client):
    as_member = partial(client.slash, by=client.server.members[0])
    await as_member("mydata policy", expect="Privacy policy")
    await as_member("mydata export", expect="of yours that I store")
    await as_member("mydata forget", expect="I erased [1-9]")
    await as_member("mydata resume", expect="will be stored again")


async def erasing(client):
    question = await client.slash("s2v retention", days=5, expect="Go ahead")
    await client.click("/s2v retention, Erase", question, "Erase", expect="kept for 5 days")
    question = await client.slash("s2v index off", expect="Go ahead")
    await client.click("/s2v index off, Erase", question, "Erase", expect="were erased")


SCENES = {
    "search": searching,
    "compare": comparing,
    "help": helping,
    "settings": setting,
    "replay": replaying,
    "groups": grouping,
    "report": reporting,
    "plugin": hosting,
    "answers": answering,
    "suggest": suggesting,
    "review": reviewing,
    "store": restarting,
    "mydata": forgetting,
    "erase": erasing,
}


async def play(job):
    write_config(job.config_file, job.model)
    # Imported only here, in the process that has the checkout's own packages.
    create_bot = partial(importlib.import_module("s2v_bot").create_bot, job.config_file)
    async with simcord.run(create_bot(), settle_timeout=_SETTLE_SECONDS) as env:
        client = Client(Server(env, create_bot), job)
        await indexing(client)
        for scene in job.chosen(SCENES):
            await scene(client)
    return client.stopwatch.results()


if __name__ == "__main__":
    serve(lambda job: asyncio.run(play(job)))
