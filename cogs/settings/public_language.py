"""`/s2v language`: the language of the replies that everyone in a channel sees."""

from s2v.store.tables.settings import Settings
from s2v_cogs.ui.reply import Reply

AUTOMATIC = "auto"


async def change(settings: Settings, reply: Reply, choice: str) -> None:
    """Set a language, or with `AUTOMATIC` follow each message that is answered."""
    if choice == AUTOMATIC:
        await settings.set_language(reply.guild.id, None)
        await reply.show(reply.say("language_auto"))
    else:
        await settings.set_language(reply.guild.id, choice)
        reply.language = choice
        await reply.show(reply.say("language_set"))
