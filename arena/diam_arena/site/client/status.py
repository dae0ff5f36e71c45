"""An author's status, for a person to read."""

from collections.abc import Iterator
from datetime import UTC, datetime

from tabulate import tabulate

from diam_arena.site.client.answers import AuthorStatus, OwnVersion, ProvisionalScore
from diam_arena.text import count, one_line, span

_STATES = {"active": "plays", "retired": "passed"}
_HEADERS = ("Version", "State", "Uploaded", "File", "Games", "Rating", "Score")


def status_text(status: AuthorStatus, origin: str) -> str:
    lines = [f"{one_line(status.title or status.competition)}: {origin}/c/{status.competition}/mine", ""]
    lines += [f"{label:<14}{one_line(text, 500)}" for label, text in (*_standing(status), *_dates(status))]
    if status.versions:
        width = len(_HEADERS) - (status.handed_in is None)
        rows = [_row(each)[:width] for each in status.versions]
        lines += ["", tabulate(rows, _HEADERS[:width], disable_numparse=True)]
    if (more := status.version_count - len(status.versions)) > 0:
        lines.append(f"The site lists {count(more, 'earlier version')} too.")
    return "\n".join(lines)


def _standing(status: AuthorStatus) -> Iterator[tuple[str, str]]:
    if status.entrant is None:
        yield "Entrant", f"none yet for {status.account}. Upload a bot with: diam-arena submit BOT"
    else:
        is_alias = status.entrant != status.account
        yield "Entrant", f"{status.entrant} (you are {status.account})" if is_alias else status.entrant
        yield "Rank", _rank(status)
    if status.elo is not None and status.elo_low is not None and status.elo_high is not None:
        yield "Rating", f"{status.elo:,.0f} ({status.elo_low:,.0f} to {status.elo_high:,.0f})"
    if status.handed_in is None:
        return
    if status.handed_in:
        yield "Score", f"{_points(status.score)}, provisional" if status.score else "not scored yet"
    else:
        yield "Handed in", "nothing"
    for at, each in enumerate(status.handed_in):
        why = (
            ", which is graded too: the better one counts"
            if at
            else ", as chosen"
            if status.is_chosen
            else ""
        )
        yield "" if at else "Handed in", f"v{each.number}{why}. {each.lateness}"


def _rank(status: AuthorStatus) -> str:
    if status.standstill:
        return f"none, since the entrant is {status.standstill}"
    if status.rank is None:
        return "none, since no version plays"
    if status.elo is None:
        return "being placed: its games do not support a rating yet"
    how = "settled" if status.is_settled else "not settled: too close to call with a neighbour"
    return f"{status.rank} of {status.entrants}, {how}"


def _dates(status: AuthorStatus) -> Iterator[tuple[str, str]]:
    if status.deadline:
        yield "Deadline", _moment(status.deadline) + (", with your extension" if status.has_extension else "")
    if status.closes_at:
        yield "Uploads end", _moment(status.closes_at)
    if round := status.next_round:
        yield "Next cut-off", f"{_moment(round.cut_off)}, for {round.name}"
    else:
        yield "Next cut-off", "none is planned"


def _row(version: OwnVersion) -> tuple[str, ...]:
    state = "cancelled" if version.is_cancelled else _STATES.get(version.status, one_line(version.status, 20))
    return (
        f"v{version.number}",
        "deleted" if version.is_deleted else state,
        _local(version.uploaded_at),
        one_line(version.file_name, 40),
        f"{version.games:,}",
        "" if version.elo is None else f"{version.elo:,.0f}",
        _points(version.score) if version.score else "",
    )


def _points(score: ProvisionalScore) -> str:
    return "not graded" if score.points is None else f"{score.points:g} of {score.maximum:g}"


def _local(moment: datetime) -> str:
    try:
        return f"{moment.astimezone():%Y-%m-%d %H:%M %Z}"
    except (OverflowError, OSError, ValueError):
        # The system's zones do not reach every year.
        return moment.isoformat(" ", "minutes")


def _moment(moment: datetime) -> str:
    left = (moment - datetime.now(UTC)).total_seconds()
    return f"{_local(moment)} ({f'in {span(left)}' if left > 0 else f'{span(-left)} ago'})"
