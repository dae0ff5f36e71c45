"""What Moodle's Status column says of a submission, in the languages whose words are known here."""

import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

State = Literal["submitted", "draft", "none", "unknown"]

_STATES: dict[State, str] = {
    "draft": "draft|entwurf|brouillon|borrador|kladwerk|rascunho|bozza|черновик|مسودة|草稿|下書き"
    "|reopened|erneut geöffnet|rouvert|re-?abierto|heropend",
    "none": "no submission|no attempt|keine abgabe|pas de travail|sin entrega|no entregado|geen ingestuurde"
    "|nenhum envio|nessuna consegna|нет ответа|لا تسليم|尚未繳交|提出なし",
    "submitted": "submitted|zur bewertung|abgegeben|remis|enviado|opdracht ingestuurd|consegnato|отправлено"
    "|مسلمة|已經繳交|評定のため提出",
}
_LATE = re.compile(
    r"\blate\b|später|spät|retard|\blaat\b|tard|después|retraso|atras|ritardo|назад|之后|之後|遅|sonras"
)
_UNITS = (
    (365 * 86400, "year|jahr|ans?\\b|año|ano|ann|jaar|jaren|г\\.|год|лет|年"),  # noqa: RUF001
    (86400, "day|tag|jour|d[ií]a|dies|dag|giorn|дн|день|gün|天|日"),
    (3600, "hour|stunde|heure|hor[ae]|uur|uren|or[ae]|час|saat|小时|小時|時間"),
    (60, "min|мин|dk|dakika|分"),
    (1, "sec|sek|seg|сек|sn|saniye|秒"),
)
_AMOUNT = re.compile(r"(\d{1,6}) ?(\D{1,12})")


@dataclass(frozen=True)
class Status:
    text: str = ""
    state: State = "unknown"
    late: bool = False
    late_by: timedelta | None = None
    has_unread_time: bool = False
    """Whether it holds a number that is no date, in words that are not known. That may be lateness."""

    @property
    def is_extended(self) -> bool:
        """Whether it shows an extension. In any language, only that puts a date in the status."""
        return bool(re.search(r"(?<!\d)20\d\d(?!\d)", self.text))


def state_of(cell: str) -> State:
    start = cell.strip()[:100].casefold()
    return next((state for state, words in _STATES.items() if re.match(words, start)), "unknown")


def read_status(cell: str) -> Status:
    """Read a status, such as `Submitted for grading - 6 days 2 hours late - Graded`."""
    text = " ".join(cell[:1000].split())
    state = state_of(text)
    # An extension's date has a year. Where nothing was sent, the time given is how long it is overdue.
    timed = [part for part in text.casefold().split(" - ") if re.search(r"\d", part)]
    timed = [part for part in timed if state != "none" and not re.search(r"\d{4}|early|overdue", part)]
    late = next((part for part in timed if _LATE.search(part)), None)
    if late is None:
        return Status(text, state, has_unread_time=bool(timed))
    seconds = [
        next((int(number) * size for size, words in _UNITS if re.match(words, unit)), None)
        for number, unit in _AMOUNT.findall(late)
    ]
    known = [each for each in seconds if each is not None]
    return Status(text, state, True, timedelta(seconds=sum(known)) if known and known == seconds else None)
