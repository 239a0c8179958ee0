"""The permissions that the bot asks a server for, and the link that grants them."""

import discord

from s2v_cogs.access.permission_proof import READ

TO_ANSWER = discord.Permissions(send_messages=True, send_messages_in_threads=True, embed_links=True)
"""What `!similar` needs on top of reading. Slash commands need nothing."""
PERMISSIONS = discord.Permissions(READ) | TO_ANSWER
"""What the invite link asks for."""


def link_to_grant(application_id: int, guild: discord.Guild, needed: discord.Permissions) -> str:
    """Return a link that invites the bot to a server again, with more permissions.

    It asks for what the bot's role has now too, so that a host bot loses nothing by it.
    """
    asked = needed
    for role in guild.me.roles:
        if role.managed:
            asked = asked | role.permissions
    return discord.utils.oauth_url(
        application_id, permissions=asked, guild=guild, disable_guild_select=True
    )
