"""`Mark as answer`"""

import discord

from s2v.records.answer import Trust
from s2v_cogs.access import channels
from s2v_cogs.answers.cards import AnswerButton
from s2v_cogs.ingest import approvals, extract
from s2v_cogs.refusal import Refusal
from s2v_cogs.services import Services
from s2v_cogs.ui.reply import Reply


async def mark(services: Services, reply: Reply, message: discord.Message) -> None:
    app, guild, source = services.app, reply.guild, message.channel
    if not isinstance(source, channels.Source) or not await app.tables.messages.get(message.id):
        is_on = isinstance(source, channels.Source) and services.indexed.is_on(
            guild, channels.place_of(source)
        )
        raise Refusal(
            "mark_unstored" if is_on and extract.is_from_member(message) else "mark_unindexed"
        )
    if not message.reference and not isinstance(source, discord.Thread):
        raise Refusal("mark_no_question")
    # Which question a message answers is worked out in one place, and only once it is marked.
    approval = approvals.by(reply.member, source, is_tick=False)
    await app.answers.approve(guild.id, message.id, approval)
    offers = await app.tables.answers.of_message(message.id)
    askers = {asked.author_id for offer in offers for asked in offer.asked_in}
    is_marked = any(offer.trust == Trust.MARKED for offer in offers)
    if not is_marked or not (approval.by_moderator or reply.member.id in askers):
        await app.answers.withdraw(guild.id, message.id, approval)
        is_theirs = approval.by_moderator or reply.member.id in askers
        raise Refusal("asker_only" if askers and not is_theirs else "mark_no_question")
    undo = AnswerButton("unmark", 0, message.id, reply.say("button_unmark"))
    await reply.show(
        reply.say("marked_retired" if offers[0].retired else "marked", id=offers[0].answer_id),
        view=discord.ui.View(timeout=None).add_item(undo),
    )
