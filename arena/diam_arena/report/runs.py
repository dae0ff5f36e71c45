"""The list of a store's runs."""

from tabulate import tabulate

from diam_arena.results.store import Run, Store
from diam_arena.settings import OPTIONS, Settings, flag_of
from diam_arena.text import one_line

_HEADERS = ("Run", "Started (UTC)", "Kind", "Games", "Entrants", "Settings")
_SHOWN = (
    *Settings.AFFECTING_PLAY,
    "title",
    "build_time",
    "format",
    "rounds",
    "games",
    "top",
    "partners",
    "openings",
)


def runs_text(store: Store) -> str:
    """A table of the runs, the earliest first."""
    rows = [
        (run.number, run.started[:16].replace("T", " "), run.kind, _games(store, run), *_choices(run))
        for run in reversed(list(store.runs()))
    ]
    return tabulate(rows, _HEADERS, disable_numparse=True)


def _games(store: Store, run: Run) -> str:
    stored, total = store.progress(run.number)
    if run.length is None and not total:
        return "not known"
    return f"{stored:,}" if stored == total else f"{stored:,} of {total:,}"


def _choices(run: Run) -> tuple[str, str]:
    usual, written = Settings(), run.settings.written()
    words = [
        f"{flag_of(name)} {written[name]}" if OPTIONS[name].metavar else flag_of(name)
        for name in _SHOWN
        if getattr(run.settings, name) != getattr(usual, name)
    ]
    words += [f"--gauntlet {bot}" for bot in run.settings.gauntlet or ()]
    words += [f"--sprt {run.state['sprt'][0]:g} {run.state['sprt'][1]:g}"] if "sprt" in run.state else []
    words += [f"--retry {word}" for word in run.retry]
    return one_line(", ".join(run.names), 40), one_line(" ".join(words), 120)
