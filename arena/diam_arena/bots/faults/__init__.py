"""Reads a bot's log or a build's output into a Diagnosis: the cause, its place in the bot, and the cure."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from diam_arena.bots.faults.output import Finding, Frame, excerpt, frames_in, lines_of
from diam_arena.bots.faults.own_files import OwnFiles, spelt
from diam_arena.bots.faults.reported import complaint, first_error, last_error
from diam_arena.bots.faults.slips import cure_for, why_missing, windows_script
from diam_arena.bots.source import Source
from diam_arena.game.records import Diagnosis
from diam_arena.text import one_line

__all__ = ["Output", "OwnFiles", "build_excerpt", "diagnose_build", "diagnose_command"]

_LONGEST_CAUSE = 160
_EXCERPT_BYTES = 500
_QUOTES = str.maketrans("\u2018\u2019", "''")


class Output:
    """What a bot or its build printed. `folders` are other places where its files have been."""

    def __init__(self, text: str, own: OwnFiles, *folders: Path) -> None:
        self.lines = lines_of(text, own.folder, *folders)
        self._own = own
        self._frames = list(frames_in(self.lines))
        self._vital: set[int] = set()
        self._start: int | None = None

    def crash(self, *, at_start: bool = True) -> Diagnosis | None:
        """The error that ended a process, if its log tells."""
        return self._diagnosis(last_error(self.lines, self._frames), "{} line {}", at_start)

    def build_error(self) -> Diagnosis | None:
        """The error that failed a build, if its output tells."""
        if finding := first_error(self.lines) or complaint(self.lines):
            self._start = finding.row
            return self._diagnosis(finding, "{}:{}", at_start=True)
        return self.crash()

    def last_words(self) -> str:
        return one_line(self.lines[-1], _LONGEST_CAUSE // 2)

    def excerpt(self, size: int = _EXCERPT_BYTES) -> str:
        """Return about `size` bytes of the output, without the frames of others' code.

        It holds any error that was found, and its place.
        """
        foreign = {row for frame in self._frames if not self._own.own(frame.path) for row in frame.rows}
        return excerpt(self.lines, self._vital, foreign, size, self._start)

    def _diagnosis(self, finding: Finding | None, place_format: str, at_start: bool) -> Diagnosis | None:
        name, frame = self._place(finding.frames if finding else ())
        if finding:
            self._vital = {finding.row, *(frame.rows[:3] if frame else ())}
        # Such a script runs nothing, or errs in ways that make no sense.
        may_be_script = at_start and (not name or name in self._own.run or name.endswith(".sh"))
        if may_be_script and (script := windows_script(self._own, name)):
            return script
        if not finding:
            return None
        finding = finding._replace(cause=finding.cause.translate(_QUOTES))
        # An address differs from run to run, and would keep one fault's games apart.
        cause = one_line(re.sub(r"0x[0-9a-f]{6,}", "0x...", finding.cause), _LONGEST_CAUSE)
        place = one_line(place_format.format(spelt(name), frame.line), 100) if frame else ""
        return Diagnosis(cause, place, one_line(cure_for(finding, name, self._own), 300))

    def _place(self, frames: Sequence[Frame]) -> tuple[str, Frame | None]:
        """The nearest frame in code that the author wrote, or else in the bot's folder."""
        nearest: dict[str, Frame] = {}
        for frame in frames:
            if frame.line and (name := self._own.own(frame.path)):
                nearest.setdefault(name, frame)
        name = min(nearest, key=self._own.is_starters, default="")
        return name, nearest.get(name)


def diagnose_build(output: str, source: Source, folder: Path, problem: str) -> tuple[Diagnosis, bool]:
    """Diagnose a build of `source` that failed in `folder`, and say whether its output named the cause.

    If it named none, the cause is `problem`.
    """
    said = Output(output, OwnFiles(source.folder, source.recipe.build), folder)
    if found := said.build_error():
        return replace(found, log=said.excerpt()), True
    words = "" if said.lines[-1].startswith("$ ") else said.last_words()
    cause = f'{problem} after printing "{words}"' if words else problem
    return Diagnosis(cause, log=said.excerpt()), False


def build_excerpt(output: str, folder: Path, size: int) -> str:
    """More of a failed build's output than its diagnosis holds, from the first error on."""
    lines = lines_of(output, folder)
    finding = first_error(lines) or complaint(lines)
    # The lines just before an error say which function or header it is in.
    start = finding and max(0, finding.row - 1)
    return excerpt(lines, [finding.row] if finding else [], (), size, start)


def diagnose_command(own: OwnFiles, known: Diagnosis) -> Diagnosis:
    """Diagnose `own.command`, which could not be run at all.

    The answer is `known`, unless the files tell more.
    """
    return windows_script(own) or replace(known, cure=why_missing(own.command[:1], "", own) or known.cure)
