"""A simulated help channel with suggestions on. Every text is model-written."""

from itertools import count

from world import QUESTION, SAME

from s2v_cogs.answers.live_bursts import WAIT_SECONDS

ANSWER = "로그인 화면에서 비밀번호 찾기를 누르면 메일이 와요"
THANKS = "감사합니다 해결됐어요"


class HelpDesk:
    def __init__(self, world):
        self.world, self.backend = world, world.backend
        self.help = world.guild.create_text_channel("help")
        self._numbers = count()

    def newcomer(self, *roles):
        return self.world.member(f"newcomer{next(self._numbers)}", *roles)

    async def exchange(self, question=QUESTION, answer=ANSWER, where=None, thanks=THANKS):
        """Alice asks and Bob answers. Return the two messages."""
        world, where = self.world, where or self.world.general
        await world.env.settle()
        asked = await world.alice.send(where, question)
        answered = await world.bob.send(where, answer, reply_to=asked)
        if thanks:
            await world.alice.send(where, thanks, reply_to=answered)
        return asked, answered

    async def ask(self, text=SAME, by=None, where=None, **options):
        """Return the bot's reply, or None. A minute passes first, for the cooldown."""
        await self.world.env.advance_time(61)
        where, self.asker = where or self.help, by or self.newcomer()
        self.asked = await self.asker.send(where, text, **options)
        await self.pause()
        return where.last_message if where.last_message.author.bot else None

    async def pause(self):
        """Let the bot see that a burst has ended."""
        await self.world.env.advance_time(WAIT_SECONDS + 1)

    def suggestions(self, where=None):
        return [message for message in (where or self.help).history() if message.author.bot]

    def forum(self):
        forum = self.world.guild.create_forum_channel("forum")
        tags = [{"id": "11", "name": "해결됨"}, {"id": "12", "name": "미해결"}]
        tags = [tag | {"moderated": False, "emoji_id": None, "emoji_name": None} for tag in tags]
        self.backend.edit_channel(forum.id, {"available_tags": tags})
        return forum
