"""A league's entrants and teams, from its arguments."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from diam_arena.bots.builtin import DEFAULT_LEAGUE, is_builtin
from diam_arena.bots.entrant import Entrant, entered, parse_entrant
from diam_arena.bots.finding import check_number, entrant_source, find_source, named_apart
from diam_arena.bots.git import public_url
from diam_arena.bots.revisions import URL_PREFIX
from diam_arena.bots.source import Source
from diam_arena.errors import InputError
from diam_arena.leagues.league_file import Team
from diam_arena.leagues.stored_names import kept_names
from diam_arena.results.store import RosterRow
from diam_arena.settings import Settings
from diam_arena.text import one_line, suggest


@dataclass(frozen=True)
class Lineup:
    sources: Sequence[Source]
    """The entrants' bots, in the order of the seeds."""
    teams: dict[str, tuple[str, ...]] = field(default_factory=dict)
    gauntlet: tuple[str, ...] = ()
    left_out: dict[str, str] = field(default_factory=dict)
    """The entrants whose work holds no bot or cannot be read, each with the reason."""
    gathered: bool = False
    """Whether a download, a folder of bots or a URL was entered."""

    def rows(self) -> list[str]:
        """The name under which the tables show each source: its team's, or else its own."""
        team_of = {bot: team for team, bots in self.teams.items() for bot in bots}
        return [team_of.get(source.name, source.name) for source in self.sources]

    def only(self, rows: Sequence[str]) -> "Lineup":
        """A lineup of just those teams and lone entrants, in that order."""
        by_name = {source.name: source for source in self.sources}
        sources = [by_name[bot] for row in rows for bot in self.teams.get(row, [row])]
        return replace(
            self, sources=sources, teams={row: self.teams[row] for row in rows if row in self.teams}
        )


def league_entrants(
    entrants: Sequence[Entrant | Team],
    settings: Settings,
    notify: Callable[[str], None],
    rosters: Sequence[Sequence[RosterRow]] = (),
) -> Lineup:
    """Find a league's bots, and name them.

    Entrants keep the names that they have in `rosters`. A gauntlet's bots need not be among `entrants`.
    """
    teams = [each for each in entrants if isinstance(each, Team)]
    check_number(len(entrants))
    entry = _Entry(notify)
    for each in entrants or map(Entrant, DEFAULT_LEAGUE):
        if isinstance(each, Entrant):
            entry.add(each)
    seats = {team.name: bots for team in teams if (bots := entry.members(team))}
    entry.settle_unread(may_skip=settings.skip_unbuildable)

    def names() -> list[str]:
        chosen = {at: entry.sources[at].name for at in entry.chosen}
        for name, uses in Counter(chosen.values()).most_common(1):
            if uses > 1:
                raise InputError(f'{uses} entrants are called "{name}".', "Give each a name of its own.")
        fixed = chosen | kept_names(entry.sources, chosen, rosters)
        return [source.name for source in named_apart(entry.sources, fixed)]

    known = {name: at for at, name in enumerate(names())} | {team: bots[0] for team, bots in seats.items()}
    runners = [known[bot] if bot in known else entry.runner(bot) for bot in settings.gauntlet or ()]
    sources = [replace(source, name=name) for source, name in zip(entry.sources, names(), strict=True)]
    members = {team: tuple(sources[at].name for at in bots) for team, bots in seats.items()}
    lineup = Lineup(sources, members, left_out=entry.left_out, gathered=entry.gathered)
    rows = lineup.rows()
    alone = [row for at, row in enumerate(rows) if at not in entry.in_teams]
    for name, uses in Counter([*alone, *(team.name for team in teams)]).most_common(1):
        if uses > 1:
            raise InputError(
                f'A team is called "{name}", and so is another team or entrant.', "Rename the team."
            )
    return replace(lineup, gauntlet=tuple(dict.fromkeys(rows[at] for at in runners)))


def check_anchor(settings: Settings, lineup: Lineup) -> None:
    names = list(dict.fromkeys(lineup.rows()))
    if settings.anchor and settings.anchor[0] not in names:
        raise InputError(
            f'--anchor: "{settings.anchor[0]}" is not an entrant.', suggest(settings.anchor[0], names)
        )


def _unread_name(entrant: Entrant) -> str:
    """Name an entrant that cannot be read. The public page shows this, so it is never a whole path."""
    return one_line(entrant.name or "/".join(Path(public_url(os.fspath(entrant.bot))).parts[-2:]))


class _Entry:
    """The bots so far, under their own names, which may clash. Each is known by its place in `sources`."""

    def __init__(self, notify: Callable[[str], None]) -> None:
        self.sources: list[Source] = []
        self.chosen: list[int] = []
        self.in_teams: set[int] = set()
        self.left_out: dict[str, str] = {}
        self.gathered = False
        self._unread: list[tuple[str, InputError]] = []
        self._notify = notify
        self._copied_from: dict[Path | None, Path | None] = {}

    def add(self, entrant: Entrant) -> None:
        self.gathered |= str(entrant.bot).startswith(URL_PREFIX)
        try:
            sources = self._bots_in(entrant)
        except InputError as error:
            self._unread.append((_unread_name(entrant), error))
            return
        for source in sources:
            self._append(source, is_chosen=bool(entrant.name))

    def members(self, team: Team) -> list[int]:
        """The team's bots, or none if one of them cannot be read."""
        self.gathered |= any(str(bot.bot).startswith(URL_PREFIX) for bot in team.bots)
        before = len(self.sources), list(self.chosen), set(self.in_teams)
        try:
            return [self._member(bot) for bot in team.bots]
        except InputError as error:
            self._unread.append((team.name, error))
            kept, self.chosen, self.in_teams = before
            del self.sources[kept:]
            return []

    def settle_unread(self, *, may_skip: bool) -> None:
        """Leave out those that could not be read, or else raise an InputError that names them all."""
        if self._unread and not (may_skip and self.sources):
            lines = list(dict.fromkeys(str(error) for _, error in self._unread))
            if len(self.sources) > 1:
                lines.append("To go on with the rest, add --skip-unbuildable.")
            raise InputError("\n".join(lines))
        for base, error in self._unread:
            taken = {*self.left_out, *(source.name for source in self.sources)}
            name, copy = base, 1
            while name in taken:
                copy += 1
                name = f"{base}#{copy}"
            self.left_out[name] = str(error)
            self._notify(f"{name} is left out. {error}")

    def _append(self, source: Source, *, is_chosen: bool) -> int:
        check_number(len(self.sources) + 1)
        if is_chosen:
            self.chosen.append(len(self.sources))
        self.sources.append(source)
        return len(self.sources) - 1

    def _member(self, entrant: Entrant) -> int:
        """A team's bot: one that was entered and is in no team yet, or else a new copy."""
        named = [at for at, each in enumerate(self.sources) if entrant == Entrant(each.name)]
        source = self.sources[named[0]] if len(named) == 1 else entrant_source(entrant)
        free = [at for at in (named if len(named) == 1 else self._same_as(source)) if at not in self.in_teams]
        is_new_name = bool(entrant.name) and all(self.sources[at].name != source.name for at in self.chosen)
        at = free[0] if free and not is_new_name else self._append(source, is_chosen=is_new_name)
        self.in_teams.add(at)
        return at

    def runner(self, bot: str) -> int:
        entrant = parse_entrant(bot)
        source = entrant_source(entrant)
        same = [
            at for at in self._same_as(source) if not entrant.name or self.sources[at].name == source.name
        ]
        return same[0] if same else self._append(source, is_chosen=bool(entrant.name))

    def _same_as(self, source: Source) -> list[int]:
        def is_same(other: Source) -> bool:
            if source.origin is None or other.origin is None:
                return (other.origin, other.version) == (source.origin, source.version) and (
                    bool(source.builtin) or other.name == source.name
                )
            if original := self._copied_from.get(other.origin):
                return original.resolve() == source.origin.resolve() and other.args == source.args
            return other.version == source.version and other.origin.resolve() == source.origin.resolve()

        return [at for at, other in enumerate(self.sources) if is_same(other)]

    def _bots_in(self, entrant: Entrant) -> Sequence[Source]:
        """An entrant as it is, or all those in a class's download or a folder of bots."""
        path = Path(os.path.expanduser(entrant.bot))
        is_bot = (isinstance(entrant.bot, str) and is_builtin(entrant.bot)) or any(
            os.path.isfile(path / name) for name in ("bot.py", "bot.toml")
        )
        # Most leagues have no download, and should not wait for the code that reads one.
        if not is_bot and path.suffix != ".py":
            from diam_arena.submissions import is_download
            from diam_arena.submissions.sources import download_entrants

            if is_download(path):
                self.gathered = True
                sources = download_entrants(path, self._notify, self.left_out)
                if entrant.name and len(sources) > 1:
                    raise InputError(
                        f'{path} holds {len(sources)} bots, which cannot all be called "{entrant.name}".',
                        "Leave the name out, or enter one of them.",
                    )
                inside = path.iterdir() if path.is_dir() else ()
                paths = {one_line(each.name.removesuffix(".py")): each for each in inside}
                return [entered(self._as_if_named(each, paths.get(each.name)), entrant) for each in sources]
        return [entrant_source(entrant)]

    def _as_if_named(self, copy: Source, path: Path | None) -> Source:
        """A bot in a folder of bots, as it would be if its own `path` had been given."""
        with suppress(InputError):
            if path and (original := find_source(path)).version == copy.version:
                return original
            if path:
                # The copy was tidied, and stored games know it by the version that came of that.
                self._copied_from[copy.origin] = original.origin
                return replace(copy, name=original.name)
        return copy
