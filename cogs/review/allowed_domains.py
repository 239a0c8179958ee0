"""Let a manager name the domains that review takes for familiar."""

import asyncio
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from s2v.review.links import domain_of, is_shared_host, links_in
from s2v.store.tables.settings import Settings
from s2v_cogs.refusal import Refusal
from s2v_cogs.ui.reply import Reply

_MOST_DOMAINS = 100
_HOST = re.compile(r"(?:[\w-]{1,63}\.)+[^\W\d_][\w-]{1,62}")
"""Its last label begins with a letter, which tells it from an IP address."""


@dataclass(frozen=True)
class AllowedDomains:
    """Carries out `/s2v review allow` and `/s2v review disallow`."""

    settings: Settings

    async def allow(self, reply: Reply, typed: str) -> None:
        domain = await asyncio.to_thread(_domain_in, typed)
        allowed = self.settings.allowed_domains.get(reply.guild.id, set())
        if len(allowed | {domain}) > _MOST_DOMAINS:
            raise Refusal("domains_full", count=_MOST_DOMAINS)
        await self.settings.set_domain_allowed(reply.guild.id, domain, allowed=True)
        await reply.show(reply.say("domain_allowed", domain=domain))

    async def disallow(self, reply: Reply, typed: str) -> None:
        domain = await asyncio.to_thread(_domain_in, typed)
        if domain not in self.settings.allowed_domains.get(reply.guild.id, ()):
            raise Refusal("domain_unknown", domain=domain)
        await self.settings.set_domain_allowed(reply.guild.id, domain, allowed=False)
        await reply.show(reply.say("domain_disallowed", domain=domain))


def summary(settings: Settings, reply: Reply) -> list[str]:
    """List the allowed domains, if there are any."""
    domains = sorted(settings.allowed_domains.get(reply.guild.id, ()))
    listed = ", ".join(f"`{domain}`" for domain in domains)
    return [reply.say("domains_are", domains=listed)] if domains else []


def _domain_in(typed: str) -> str:
    """Return the registered domain of a host or a pasted link. This may read the suffix list."""
    address = typed.strip().strip("<>`").removeprefix("*.")
    try:
        host = urlsplit(address if "://" in address else f"//{address}").hostname or ""
    except ValueError:
        raise Refusal("not_a_domain") from None
    if not _HOST.fullmatch(host.rstrip(".")):
        raise Refusal("not_a_domain")
    if is_shared_host(host):
        return _one_link_in(address)
    domain = domain_of(host)
    is_public_suffix = domain_of(f"www.{domain}") != domain
    if is_public_suffix:
        raise Refusal("not_a_domain")
    return domain


def _one_link_in(address: str) -> str:
    """Return an invite or a shortened link. Allowing its whole domain would allow anyone's."""
    links = links_in(address if "://" in address else f"https://{address}")
    if not links or links[0].site.endswith("/") or "`" in links[0].site:
        raise Refusal("domain_is_shared")
    return links[0].site
