"""Rule 1, against brute force: Discord's algorithm as simcord implements it, for everyone."""

import itertools
import random
from datetime import UTC, datetime

import discord
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from simcord.backend import models, permissions
from simcord.backend.access import channel_accessible
from simcord.enums import OverwriteType
from world import QUESTION, linked

from s2v_cogs.access.permission_proof import (
    ADMINISTRATOR,
    CONNECT,
    MANAGE_THREADS,
    READ,
    VIEW,
    Overwrite,
    Overwrites,
    Server,
    all_viewers_have,
    has_permissions,
)

GUILD, OWNER, ROLES, MEMBERS, STRANGER = 1, 2, (10, 11, 12, 13, 14), (20, 21), 22
BITS = (VIEW, READ & ~VIEW, CONNECT, MANAGE_THREADS)
NOW = datetime(2026, 1, 1, tzinfo=UTC)


def subsets(items):
    return [s for size in range(len(items) + 1) for s in itertools.combinations(items, size)]


def some_bits(rng, chance):
    return sum(bit for bit in BITS if rng.random() < chance)


def random_overwrites(rng, like=None):
    """Make overwrites, mostly the same as another channel's, as on real servers."""

    def overwrite():
        allow = some_bits(rng, 0.35)
        return Overwrite(allow, some_bits(rng, 0.2) & ~allow)

    def some(ids, chance, inherited):
        return inherited | {id: overwrite() for id in ids if rng.random() < chance}

    if like:
        return Overwrites(
            like.everyone, some(ROLES, 0.2, like.roles), some(MEMBERS, 0.1, like.members)
        )
    return Overwrites(overwrite(), some(ROLES, 0.4, {}), some(MEMBERS, 0.3, {}))


def oracle(server, overwrites, roles, member):
    guild = models.Guild(id=GUILD, name="", owner_id=OWNER)
    for id, value in {GUILD: server.everyone, **server.roles}.items():
        guild.roles[id] = models.Role(id=id, name="", permissions=value)
    guild.members[member] = models.Member(user_id=member, role_ids=list(roles))
    by_role = {GUILD: overwrites.everyone, **overwrites.roles}
    stored = [models.Overwrite(id, OverwriteType.ROLE, *o) for id, o in by_role.items()]
    stored += [
        models.Overwrite(id, OverwriteType.MEMBER, *o) for id, o in overwrites.members.items()
    ]
    channel = models.Channel(id=3, type=0, overwrites=stored)
    return permissions.compute(guild, member, channel, now=NOW)


def test_the_proof_agrees_with_trying_every_member_with_every_mix_of_roles():
    verdicts = []
    for seed in range(1500):
        rng = random.Random(seed)
        roles = {id: some_bits(rng, 0.3) | ADMINISTRATOR * (rng.random() < 0.1) for id in ROLES}
        server = Server(some_bits(rng, 0.8), roles)
        destination = random_overwrites(rng)
        source = random_overwrites(rng, like=destination if seed % 2 else None)
        needed = rng.choice([VIEW, READ, READ, READ | CONNECT, READ | MANAGE_THREADS])
        safe = all(
            oracle(server, source, mix, member) & needed == needed
            for member in (*MEMBERS, STRANGER)
            for mix in subsets(ROLES)
            if oracle(server, destination, mix, member) & VIEW
        )
        assert all_viewers_have(server, destination, source, needed) == safe, seed
        verdicts.append(safe)
    assert 0.15 < sum(verdicts) / len(verdicts) < 0.85


@settings(max_examples=300)
@given(st.randoms(use_true_random=True), st.sets(st.sampled_from(ROLES)), st.sampled_from(BITS))
def test_one_members_access_agrees_with_discords_algorithm(rng, mix, needed):
    roles = {id: some_bits(rng, 0.3) | ADMINISTRATOR * (rng.random() < 0.1) for id in ROLES}
    server, overwrites = Server(some_bits(rng, 0.5), roles), random_overwrites(rng)
    for member in (*MEMBERS, STRANGER):
        expected = bool(oracle(server, overwrites, mix, member) & needed)
        assert has_permissions(server, overwrites, mix, member, needed) == expected


@pytest.mark.parametrize("seed", range(8))
async def test_the_running_bot_shows_what_brute_force_allows_and_nothing_else(world, seed):
    rng, backend = random.Random(seed), world.backend
    roles = [
        world.guild.create_role(f"role {n}", permissions=discord.Permissions(some_bits(rng, 0.3)))
        for n in range(3)
    ]
    # A member for every mix of roles, so that a leak to anyone possible is a leak to someone.
    members = [world.member(f"member {n}", *mix) for n, mix in enumerate(subsets(roles))]
    rooms = [world.guild.create_text_channel(f"room {n}") for n in range(4)]
    voice = world.guild.create_voice_channel("voice")
    threads = [world.thread(rooms[n], "t", world.alice, private=n > 0) for n in range(3)]
    places = [*rooms, voice, *threads]
    where = {}
    for number, place in enumerate(places):
        (message,) = world.history(place, world.alice, f"{QUESTION} {number}")
        where[message.id] = place
    await world.index()
    for thread in threads[1:]:
        await world.index(channel=thread)
        for member in rng.sample(members, 3):
            backend.add_thread_member(thread.id, member.id)
    flags = ("view_channel", "read_message_history", "connect")
    for room in (*rooms, voice):
        world.overwrite(room, backend.bot_user, **dict.fromkeys(flags, True))
        for target in (world.everyone, *roles, rng.choice(members)):
            if rng.random() < 0.35:
                world.overwrite(room, target, **{rng.choice(flags): rng.random() < 0.5})

    def opens(member, place):
        granted = backend.compute_permissions(world.guild.id, member.id, place.id)
        connects = place is not voice or granted & CONNECT
        return connects and channel_accessible(backend, place.id, member.id, history=True)

    for member in members:
        found = await world.search(member, count=10)
        assert set(found) == {id for id, place in where.items() if opens(member, place)}

    shown_anywhere = 0
    for place in (world.general, *rooms, *threads):
        viewers = [m for m in members if channel_accessible(backend, place.id, m.id)]
        if viewers:
            found = await world.search_publicly(viewers[0], f"{QUESTION} count:10", place)
            assert all(opens(viewer, where[id]) for viewer in viewers for id in found)
            shown_anywhere += len(found)
    assert shown_anywhere


@pytest.mark.parametrize("seed", range(6))
async def test_no_channel_that_discord_hides_lets_a_message_out(world, seed):
    rng, backend = random.Random(seed), world.backend
    roles = [world.guild.create_role(f"role {n}") for n in range(2)]
    members = [world.member(f"member {n}", *mix) for n, mix in enumerate(subsets(roles))]
    rooms = [world.private_channel(f"room {n}", rng.choice(roles)) for n in range(5)]
    threads = [world.thread(room, "thread", world.alice) for room in rooms[:2]]
    where = {}
    for number, place in enumerate([world.general, *rooms, *threads]):
        (message,) = world.history(place, world.alice, f"{QUESTION} {number}")
        where[message.id] = place
    for role in roles:
        await world.index(role=role)

    def viewers(place):
        return [member for member in members if channel_accessible(backend, place.id, member.id)]

    # A page is turned by a button, which still works where the bot has lost its access.
    replies = {}
    for place in (world.general, *rooms, *threads):
        replies[place] = await world.typed(viewers(place)[0], f"!similar count:1 {QUESTION}", place)
    hidden = rng.sample([world.general, *rooms], 3)
    for channel in hidden:
        world.hide(channel)
    await world.env.settle()

    def is_hidden(place):
        return any(
            each.id in (place.id, backend.get_channel(place.id).parent_id) for each in hidden
        )

    turned = 0
    for place, reply in replies.items():
        await world.env.advance_time(61)  # for the cooldown
        seen = set(linked(reply))
        for _ in where:
            if "더 보기" not in str(world.now(reply).components):
                break
            await viewers(place)[0].click(world.now(reply), label="더 보기")
            turned += 1
            for id in set(linked(world.now(reply))) - seen:
                assert not is_hidden(place) and not is_hidden(where[id])
                assert set(viewers(place)) <= set(viewers(where[id]))
    assert turned
    await world.env.advance_time(61)
    for member in members:
        found = await world.search(member, count=10)
        assert set(found) == {
            id for id, place in where.items() if member in viewers(place) and not is_hidden(place)
        }
