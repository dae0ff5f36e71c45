"""Decides which site and competition a command means, where the user has not typed them.

A command that only reads takes the likeliest, and says which. An upload goes nowhere while there is a doubt.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from diam_arena.errors import InputError
from diam_arena.site.client import memory
from diam_arena.site.client.addresses import Address, read_address
from diam_arena.site.client.answers import AuthorStatus, Competition
from diam_arena.site.client.calls import Client
from diam_arena.site.client.signing_in import Named

REMEMBERED = "site:"
"""What stands for the remembered address. A competition's short name may follow it."""
_NAME_ONE = "Name one with --competition."


def is_remembered(word: str) -> bool:
    return word.lower().startswith(REMEMBERED)


def typed_address(word: str, where: str, bot: Path | None = None) -> Address:
    """Read an address, or `site:`, or `site:NAME`. Raises InputError."""
    if not is_remembered(word):
        return read_address(word, where)
    wanted, here = word[len(REMEMBERED) :], bot or Path.cwd()
    every = memory.targets()
    if not every:
        raise InputError(
            "No site is remembered yet.", "Name yours once: diam-arena status --to https://diam.example.edu"
        )
    named = [each for each in every if each.competition == wanted.partition("/")[0]] or every
    near = [each for each in named if each.bot and _is_near(Path(each.bot), here)]
    last = (near or named)[-1]
    return read_address(f"{last.origin}/c/{wanted or last.competition}", where)


def _is_near(bot: Path, here: Path) -> bool:
    return bot.is_relative_to(here) or here.is_relative_to(bot)


def to_read(to: str | None, competition: str | None, bot: Path | None = None) -> tuple[Address, Named]:
    """Return the address for a command whose --to may be left out."""
    to = to or f"{REMEMBERED}{competition or ''}"
    return typed_address(to, "--to", bot), Named.IN_PASSING if is_remembered(to) else Named.AS_THEIRS


def competition_to_read(client: Client, address: Address, bot: Path | None = None) -> str:
    """Return the competition that an address names, or else the user's only one, or the bot's last."""
    if address.competition:
        return address.competition
    sent = [each for each in memory.targets() if (each.origin, each.bot) == (client.origin, str(bot))]
    return sent[-1].competition if sent else _only_one(client.competitions())


def _only_one(competitions: list[Competition]) -> str:
    """Return the competition that the user is in, or `main` if they are in none."""
    own = [each.slug for each in competitions if each.is_member]
    if len(own) > 1:
        raise InputError(f"You are in several competitions: {', '.join(own)}.", _NAME_ONE)
    return own[0] if own else "main"


def to_upload(to: str | None, bot: Path) -> tuple[Address, Named]:
    """Return the address for an upload. Without --to, it is that of the only site that can be meant."""
    if to and not is_remembered(to):
        return read_address(to), Named.TO_SUBMIT
    every = memory.targets()
    sites = sorted({each.origin for each in [each for each in every if each.bot == str(bot)] or every})
    if not sites:
        raise InputError("Which site?", "Name it once, like --to https://diam.example.edu.")
    if len(sites) > 1:
        raise InputError(
            f"Which site? You have used {' and '.join(sites)}.",
            f"Name one with --to. To forget them, delete {memory.sites_file()}.",
        )
    return Address(sites[0], (to or "")[len(REMEMBERED) :] or None), Named.IN_PASSING


def competition_to_upload(client: Client, competitions: list[Competition], bot: Path, named: Named) -> str:
    """Return the competition for an upload that names none. Raises InputError if another may be meant."""
    sent = [each for each in memory.targets() if (each.origin, each.bot) == (client.origin, str(bot))]
    if not sent:
        if named == Named.IN_PASSING and len(competitions) > 1:
            slugs = ", ".join(each.slug for each in competitions)
            raise InputError(f"{bot.name} has not been sent before, and the site has {slugs}.", _NAME_ONE)
        return competitions[0].slug if named == Named.IN_PASSING and competitions else _only_one(competitions)
    if doubt := next(_doubts(client, own_competitions(competitions), sent), None):
        raise InputError(f"{bot.name} last went to {sent[-1].competition}, but {doubt}.", _NAME_ONE)
    return sent[-1].competition


def own_competitions(competitions: list[Competition]) -> list[str]:
    """Return those that the user is in, and that have opened."""
    now = datetime.now(UTC)
    return [each.slug for each in competitions if each.is_member and (each.opens_at or now) <= now]


def _doubts(client: Client, own: list[str], sent: list[memory.Target]) -> Iterator[str]:
    """Yield the reasons why a bot may now be meant for another competition than its last."""
    last = sent[-1]
    others = [slug for slug in own if slug != last.competition]
    is_over = bool(others) and not _is_current(client.status(last.competition))
    for slug in others:
        if slug not in last.known and client.status(slug).is_open:
            yield f"{slug} is new since then"
        elif is_over and client.status(slug).is_open:
            yield f"its time is up, and {slug} is open"
        elif any(each.competition == slug for each in sent) and _is_current(client.status(slug)):
            yield f"it has gone to {slug} too, which is still open"


def _is_current(status: AuthorStatus) -> bool:
    return status.is_open and not (status.deadline and status.deadline < datetime.now(UTC))
