"""The logs/ folder: a file for each seat of each game in which it printed something or was at fault."""

from pathlib import Path

from diam_arena.errors import MachineError
from diam_arena.game.records import GameRecord
from diam_arena.text import file_name, printable

BYTES_PER_BOT = 32 << 20
"""The size of a bot's logs past which only its faults are logged. Past twice this, nothing is."""
_BLOCK = 4096


def log_path(folder: Path, record: GameRecord, seat: int) -> Path:
    return folder / "logs" / file_name(record.seats[seat]) / f"{file_name(record.id)}-seat{seat}.log"


def read_log(folder: Path, record: GameRecord, seat: int) -> str:
    """The seat's log for this game, or nothing."""
    try:
        return printable(log_path(folder, record, seat).read_text("utf-8", "replace"))
    except OSError:
        return ""


class LogWriter:
    def __init__(self, folder: Path, *, rolling: bool = False) -> None:
        """Make the logs folder. If `rolling`, a bot's oldest logs make room for its new ones."""
        self._folder, self._rolling = folder, rolling
        self._used: dict[str, int] = {}
        (folder / "logs").mkdir(exist_ok=True)

    def write(self, record: GameRecord, logs: list[str], trace: list[str]) -> None:
        """Write a game's logs, which go by seat, and its trace. Raises MachineError."""
        if not (record.faults or trace or any(logs)):
            return
        try:
            for seat, text in enumerate(logs):
                self._write_seat(record, seat, text)
            if trace:
                _write(self._folder / "logs" / f"{record.id}.trace.jsonl", "\n".join(trace) + "\n")
        except OSError as error:
            raise MachineError(
                f"Cannot write a log in {self._folder}: {error.strerror}. The games stored so far are safe.",
                "Free some space on that disk, and run the same command again.",
            ) from None

    def _write_seat(self, record: GameRecord, seat: int, text: str) -> None:
        faults = [fault for fault in record.faults if fault.seat == seat]
        for fault in faults:
            summary = fault.detail.partition("\n")[0]
            text += f"\n[arena] {fault.reason}: {summary}\n"
        if not text:
            return
        name, path = record.seats[seat], log_path(self._folder, record, seat)
        if name not in self._used:
            self._used[name] = sum(max(_BLOCK, old.stat().st_size) for old in path.parent.glob("*.log"))
        if self._rolling and self._used[name] >= BYTES_PER_BOT:
            self._used[name] = _keep_newest(path.parent, BYTES_PER_BOT * 3 // 4)
        if self._used[name] < BYTES_PER_BOT * (2 if faults else 1):
            self._used[name] += max(_BLOCK, _write(path, text))


def _keep_newest(folder: Path, most: int) -> int:
    """Delete all but the newest `most` bytes of a folder's logs, and return the bytes that are kept."""
    kept = total = 0
    for path in sorted(folder.glob("*.log"), key=lambda each: -each.stat().st_mtime_ns):
        total += max(_BLOCK, path.stat().st_size)
        if total <= most:
            kept = total
        else:
            path.unlink()
    return kept


def _write(path: Path, text: str) -> int:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.write_bytes(text.encode(errors="backslashreplace"))
