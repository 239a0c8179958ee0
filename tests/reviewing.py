"""A simulated server with review on, and raiders. Every text is model-written."""

from datetime import datetime, timedelta

import discord
from world import shown

SPAM = "Free nitro for everyone, claim your gift before it ends https://gift.example/a"
MODERATE = discord.Permissions(manage_messages=True, moderate_members=True)


def author_ids(copies):
    return {copy.author_id for copy in copies}


def labels(message):
    """Return the labels of a message's buttons."""
    return [item["label"] for item in components(message) if "label" in item]


def menus(message):
    return [item for item in components(message) if "options" in item]


def components(message):
    rows = [row if isinstance(row, dict) else row.to_dict() for row in message.components]
    return [item for row in rows for item in row["components"]]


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

    async def clean_up(self, count, by=None):
        panel = await self.click("Clean up", by=by)
        return shown(await self.click(f"Clean up {count} copies", panel, by))

    async def choose(self, panel, label, by=None):
        """Pick a penalty on a panel, and return the panel as it then stands."""
        menu = menus(panel)[-1]
        (value,) = [option["value"] for option in menu["options"] if option["label"] == label]
        return (await (by or self.mod).select(panel, [value], custom_id=menu["custom_id"])).response

    async def spare_first(self, panel):
        """Deselect a panel's first copy, and return the panel as it then stands."""
        menu = menus(panel)[0]
        others = [option["value"] for option in menu["options"][1:]]
        return (await self.mod.select(panel, others, custom_id=menu["custom_id"])).response

    async def automate(self, cases, action):
        manager = self.world.manager
        return shown(await self.world.slash(manager, "s2v review auto", cases=cases, action=action))

    async def status(self):
        return shown(await self.world.slash(self.world.manager, "s2v status"))

    async def queue(self):
        return shown(await self.world.slash(self.world.manager, "s2v review queue"))

    def moderator(self, name, **permissions):
        """Add a member who can read the log, and has only these permissions."""
        role = self.world.guild.create_role(name, permissions=discord.Permissions(**permissions))
        self.world.overwrite(self.log, role, view_channel=True)
        return self.world.member(name, role)

    def give_role(self, member, role):
        self.backend.add_member_role(self.world.guild.id, member.id, role.id)

    def exists(self, message):
        return any(message.id in messages for messages in self.backend.messages.values())

    @property
    def members(self):
        return self.backend.get_guild(self.world.guild.id).members

    def timed_out(self):
        return {id for id, member in self.members.items() if member.timed_out_until}

    def hours_timed_out(self, member_id):
        until = datetime.fromisoformat(self.members[member_id].timed_out_until)
        return round((until - discord.utils.utcnow()) / timedelta(hours=1))

    def audit_reasons(self):
        return [entry.reason for entry in self.world.guild.audit_log()]
