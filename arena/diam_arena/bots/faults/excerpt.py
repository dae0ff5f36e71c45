"""Chooses the lines of a log that are worth showing."""

import re
from collections.abc import Collection, Sequence

_LONGEST_LINE = 200
_GAP = "..."
_NOISE = re.compile(
    r"Node\.js v\d|\s*\d+: 0x[0-9a-f]+ |goroutine \d+ .*:$|\s+\.\.\. \d+ more$|stack backtrace:$"
    r"|note: (run with `RUST_BACKTRACE|Some details are omitted)|\(Use `node --trace"
    r"|\[ERROR\]( -> \[Help| To see the full| Re-run Maven| For more information| \[Help|$)"
)


def excerpt(
    lines: Sequence[str],
    vital: Collection[int],
    dropped: Collection[int],
    size: int,
    start: int | None = None,
) -> str:
    """The `vital` rows, and as many others as fit in `size` bytes: from row `start` on, or else the last."""
    rows = [
        row
        for row, line in enumerate(lines)
        if row in vital or (line.strip() and row not in dropped and not _NOISE.match(line))
    ]

    def cost(row: int) -> int:
        return len(_short(lines[row]).encode()) + 1

    chosen = set(vital)
    size -= sum(cost(row) + len(_GAP) + 1 for row in chosen)
    for row in reversed(rows) if start is None else (row for row in rows if row >= start):
        if row not in chosen:
            if (size := size - cost(row)) < 0:
                break
            chosen.add(row)
    shown: list[str] = []
    for before, row in zip([None, *rows], rows, strict=False):
        if row in chosen:
            shown += [_GAP] if shown and before not in chosen else []
            shown.append(_short(lines[row]))
    return "\n".join(shown)


def _short(line: str) -> str:
    data = line.encode()
    return line if len(data) <= _LONGEST_LINE else data[: _LONGEST_LINE - 3].decode(errors="ignore") + "..."
