"""A site's games, in the forms in which a results folder gives them to `games`, `replay` and `debug`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from diam_arena.errors import InputError
from diam_arena.game.records import GameRecord
from diam_arena.report.debug_command import debug_command
from diam_arena.report.game_file import sound_game
from diam_arena.report.game_lists import Asked, Listing
from diam_arena.report.replay import Replay
from diam_arena.site.client.addresses import Address
from diam_arena.site.client.answers import Game, Logs, Page
from diam_arena.site.client.signing_in import Named, Notify, visiting
from diam_arena.site.client.targets import is_remembered, typed_address
from diam_arena.text import one_line

_PAGE = 50
_MOST_GAMES = 1_000_000
_ID_LENGTH = 16


class SiteGames:
    """The games of a ladder, a round or an unrated match. Its methods raise InputError or MachineError."""

    def __init__(self, word: str, notify: Notify, bot: Path | None = None) -> None:
        self._address: Address = typed_address(word, "The address", bot)
        if not (competition := self._address.competition):
            raise InputError(
                f"{one_line(word)} names no competition.",
                f"Copy the address from your browser, like {self._address.origin}/c/main.",
            )
        if is_remembered(word):
            notify(f"From {self._address.page}")
        self._competition, self._notify = competition, notify
        self._client = visiting(self._address.origin, Named.IN_PASSING, notify)

    def listing(self, asked: Asked, most: int) -> Listing:
        """Return the first games that are asked for, the newest first. By default they are the user's."""
        if asked.run is not None:
            raise InputError(
                "--run is for a results folder.",
                f"A round has an address, like {self._address.page}/rounds/1.",
            )
        entrant = asked.bot or self._own_entrant()
        if asked.result in ("win", "loss") and not (entrant or asked.opponent):
            raise InputError(f"--result {asked.result}: whose?", "Add --bot NAME.")
        words = {
            "entrant": entrant,
            "opponent": asked.opponent,
            "result": asked.result,
            "reason": asked.reason,
        }
        query = {name: word for name, word in words.items() if word} | {"all": str(asked.every).lower()}
        query |= {"prefix": self._address.game} if self._address.game else {}
        first, replaced = self._page(query, 0, most), set[str]()
        # The site takes a name in any case, and the rows need it as the games spell it.
        seats = [seat for item in first.items for seat in self._record(item).seats]
        bot, opponent = (name and _spelt(name, seats) for name in (entrant, asked.opponent))
        replaced.update(str(item.get("id")) for item in first.items if item.get("is_replaced"))
        return Listing(self._records(query, first, most, replaced), first.count, bot, opponent, {}, replaced)

    def _own_entrant(self) -> str | None:
        entrant = self._client.status(self._competition).entrant if self._client.token else None
        if not entrant:
            why = "You have no entrant there" if self._client.token else "There is no token for that site"
            self._notify(f"{why}, so these are everyone's games.")
        return entrant

    def _page(self, query: dict[str, str], offset: int, most: int) -> Page:
        words = urlencode(query | {"offset": str(offset), "limit": str(min(most, _PAGE))}, errors="replace")
        return self._client.call_in(self._competition, f"{self._address.part}/games?{words}", Page)

    def _records(
        self, query: dict[str, str], first: Page, most: int, replaced: set[str]
    ) -> Iterator[GameRecord]:
        page, offset, seen = first, 0, set[str]()
        most = min(most, first.count, _MOST_GAMES)
        while page.items:
            for item in page.items:
                # A game that ends meanwhile pushes an older one onto the next page.
                if (record := self._record(item)).id not in seen and len(seen) < most:
                    seen.add(record.id)
                    replaced.update([record.id] if item.get("is_replaced") else [])
                    yield replace(record, versions=_version_names(item, record))
            offset += len(page.items)
            if len(seen) >= most or offset > 2 * most + _PAGE:
                return
            page = self._page(query, offset, _PAGE)

    def _record(self, item: dict[str, Any]) -> GameRecord:
        return sound_game(item, f"What {self._address.origin} sent", "Check the address.")

    def replay(self, prefix: str | None) -> Replay:
        """Return the game that the address names, or whose id starts with `prefix`, with the user's logs."""
        route = f"{self._address.part}/games/{self._whole_id(prefix)}"
        item = self._client.call_in(self._competition, route, Game).root
        record, logs = self._record(item), {}
        if "seeds" in item:
            found = self._client.call_in(self._competition, f"{route}/logs", Logs)
            logs = {each.seat: each.log for each in found.items}
        elif not self._client.token:
            self._notify(
                f"This is the game as everyone sees it. If it is yours: {self._client.how_to_sign_in}"
            )
        own = [name for seat, name in enumerate(record.seats) if seat in logs]
        command = debug_command("BOT", game=f"{self._address.origin}/c/{self._competition}{route}")
        return Replay(
            record, dict.fromkeys(own, command), logs=[logs.get(seat, "") for seat in range(record.players)]
        )

    def _whole_id(self, prefix: str | None) -> str:
        page, named = self._address.page, self._address.game
        if named and prefix and not named.startswith(prefix.lower()):
            raise InputError(
                f'The address names the game {named}, not "{one_line(prefix)}".', "Give only one."
            )
        if not (start := (named or prefix or "").lower()):
            raise InputError(
                f"Which game of {page}?", f"Add its id. This lists them: diam-arena games {page}"
            )
        if len(start) < _ID_LENGTH:
            found = [self._record(item).id for item in self._page({"prefix": start}, 0, 2).items]
            if len(found) > 1:
                raise InputError(
                    f'Several games of {page} start with "{one_line(start)}".', "Give more of the id."
                )
            start = found[0] if found else ""
        if not (start.isascii() and start.isalnum()):
            raise InputError(f"{page} has no game with that id.", f"This lists them: diam-arena games {page}")
        return start


def _spelt(name: str, seats: list[str]) -> str:
    alike = [seat for seat in seats if seat.casefold() == one_line(name).casefold()]
    return name if name in alike or not alike else alike[0]


def _version_names(item: dict[str, Any], record: GameRecord) -> list[str] | None:
    numbers = item.get("version_numbers")
    if not isinstance(numbers, list) or len(numbers) != record.players:
        return None
    return [f"v{number}" if isinstance(number, int) else "" for number in numbers]
