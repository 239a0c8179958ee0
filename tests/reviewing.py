"""A simulated server with review on, and raiders. Every text is model-written."""

import discord
from world import shown

SPAM = "Free nitro for everyone, claim your gift before it ends https://gift.example/a"
MODERATE = discord.Permissions(manage_messages=True, moderate_members=True)


class Reviewed:
    def __init__(self, world):
        self.world, self.backend = world, world.backend
        self.mods = world.guild.create_role("mods", permissions=MODERATE)
        self.mod = world.member("mod", self.mods)
        self.log = world.private_channel("mod-log", self.mods, world.staff)
        self._raiders = 0
        world.hurry()

    async def start(self):
        await self.world.index()
        return await self.world.slash(self.world.manager, "s2v review on", channel=self.log)

    def raider(self, *roles):
        self._raiders += 1
        return self.world.member(f"raider{self._raiders}", *roles)

    async def raid(self, count=3, text=SPAM, where=None, roles=(), authors=()):
        """Post copies in one burst, each with a suffix of its own."""
        authors = authors or [self.raider(*roles) for _ in range(count)]
        await self.world.env.settle()
        channel_id, create = (where or self.world.general).id, self.backend.create_message
        copies = [create(channel_id, a.id, f"{text} zq{a.id >> 22 & 0xFFFF}") for a in authors]
        await self.world.env.settle()
        return copies

    @property
    def cards(self):
        return [message for message in self.log.history() if message.components or message.embeds]

    @property
    def card(self):
        (card,) = self.cards
        return card

    async def click(self, label, message=None, by=None):
        """Return the private answer."""
        result = await (by or self.mod).click(message or self.card, label=label)
        assert result.response.ephemeral
        return result.response

    async def delete(self, count, by=None):
        panel = await self.click("Delete copies", by=by)
        return shown(await self.click(f"Delete {count} copies", panel, by))

    def exists(self, message):
        return message.id in self.backend.messages[message.channel_id]

    def timed_out(self):
        members = self.backend.get_guild(self.world.guild.id).members
        return {id for id, member in members.items() if member.timed_out_until}
