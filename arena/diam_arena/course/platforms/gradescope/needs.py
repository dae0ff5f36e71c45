"""What an assignment asks of Gradescope's container."""

from collections.abc import Iterator

from diam_arena.course.rubric.assignment import Assignment
from diam_arena.text import count, span

DEFAULT_MINUTES = 10
MOST_MINUTES = 40
# Gradescope's sizes, as CPUs and MB. Its default of half a CPU would halve every bot's time to think.
_CONTAINERS = ((1, 1536), (2, 3072), (4, 6144))
_ARENA_MB = 300
_TYPICAL_MOVES = 15
_SECONDS_A_GAME = 1.5  # To start two programs, and for a built-in rung's moves.
_MOVES_IN_A_CHECK = 20
_BUILD_SECONDS = {"rust": 180, "go": 90, "java": 90, "cpp": 45, "c": 15, "javascript": 15}


def seconds_needed(assignment: Assignment) -> float | None:
    """Estimate the grading of a bot that uses all its time, or return None if it has no limit."""
    limits = assignment.settings().limits()
    by_move = limits.move_ms and _TYPICAL_MOVES * limits.move_ms
    seats = assignment.settings().players // 2
    by_clock = limits.clock_ms and seats * limits.clock_ms + _TYPICAL_MOVES * limits.increment_ms
    if not (bounds := [each for each in (by_move, by_clock) if each]):
        return None
    games = sum(rung.games for rung in assignment.rungs) + _MOVES_IN_A_CHECK / _TYPICAL_MOVES
    build = max(_BUILD_SECONDS.get(language, 0) for language in assignment.languages)
    return build + games * (min(bounds) / 1000 + _SECONDS_A_GAME)


def describe_needs(assignment: Assignment, minutes: int) -> Iterator[str]:
    settings = assignment.settings()
    limit = settings.limits().memory_bytes
    # With three or four players, the student's bot can have two seats.
    memory = limit and _ARENA_MB + (limit >> 20) * (1 if settings.players == 2 else 2)
    yield (
        "Each upload gets a practice score, on the public seed. An hour or more after the last deadline, "
        'choose "Regrade All Submissions" to grade on the private seed, and only then publish.'
    )
    cpus, size = next((each for each in _CONTAINERS if memory and memory <= each[1]), _CONTAINERS[-1])
    use = f"A game may take {memory:,} MB" if memory else "The bots have no limit on memory"
    use += ", which is more than any container has: lower `memory`" if memory and memory > size else ""
    yield (
        f"In Gradescope's settings, choose {count(cpus, 'CPU')} with {size / 1024:g} GB, and a timeout of "
        f"{minutes} minutes. {use}. With less than 1 CPU, bots lose part of their time."
    )
    seconds = seconds_needed(assignment)
    need = f"needs about {span(seconds)}" if seconds else "may take any time, since it has no limit"
    yield f"A bot that uses all its time {need}."
    if seconds is None or seconds > stop_after(minutes):
        enough = next((m for m in (20, 30, MOST_MINUTES) if seconds and seconds <= stop_after(m)), None)
        cure = f"add --minutes {enough}" if enough else "lower move_time or the rungs' openings"
        yield f"It would get no final score. To have all its games played, {cure}."


def stop_after(minutes: int) -> int:
    """Return the seconds that grading may take.

    The rest is for the container to start, and the bots to stop.
    """
    return minutes * 60 - 45
