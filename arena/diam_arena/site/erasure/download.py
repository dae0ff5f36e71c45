"""All that the site holds about one person, as a zip. It has nothing that its pages would keep from them."""

import json
import shutil
import threading
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any
from weakref import WeakValueDictionary

from django.conf import settings
from django.core.cache import cache
from django.db.models import Model, Q

from diam_arena.results.store import Store
from diam_arena.results.store.logs import read_log
from diam_arena.results.store.search import GameFilter, find_games
from diam_arena.site.accounts.models import Account
from diam_arena.site.erasure.links import LINKS, linked
from diam_arena.site.grades import releasing, rules
from diam_arena.site.grades.models import Grade
from diam_arena.site.grades.own_pages import feedback_files
from diam_arena.site.limits import site_limits
from diam_arena.site.people.entrants import renamed
from diam_arena.site.people.models import Entrant, Member, Place
from diam_arena.site.refusals import DiskFull, TooOften
from diam_arena.site.uploads.models import Version
from diam_arena.site.uploads.quota import stored_by

_README = """This is what {site} holds about the account {name}.

account.json    the account, its sign-ins, its records in courses and competitions, and what it did
people/         for each course or competition: your places, extensions, and the log's lines about you
entrants/       for each entrant of yours: its ratings, games and logs
uploads/        each upload as it was sent, with its check and its score
grades/         each released grade, with its feedback, its history and your appeals

What is held back:
"""
_ALWAYS_HELD = (
    "Your password and tokens, of which the site has only hashes.",
    "Other people's code, logs and info, and the secret seeds.",
    "What your row of a roster said before it was corrected, which may have been someone else's.",
)
_OF_A_VERSION = (
    *("id", "entrant__competition__slug", "entrant__name", "uploaded_at", "file_name", "sha256", "status"),
    *("detail", "steps", "score__points", "score__problem", "score__items", "score__causes"),
)
_OF_AN_OUTCOME = (
    "status",
    "points",
    "maximum",
    "late",
    "reason",
    "problem",
    "items",
    "adjustments",
    "causes",
)
_AN_HOUR = 5
_lock = threading.Lock()
_being_made = threading.Semaphore(2)
"""Half of the server's threads, since a download can take long to make."""
_being_sent: WeakValueDictionary[int, IO[bytes]] = WeakValueDictionary()
"""Each account's latest file, which takes room on the disk until it is closed."""


def open_download(account: Account) -> IO[bytes]:
    """Return an account's zip in a file that goes when it is closed. Raises Refusal."""
    folder, key = settings.SITE_FOLDER.path, f"downloads-{account.id}"
    own = Version.objects.filter(Q(uploaded_by=account) | Q(entrant__places__member__account=account))
    if shutil.disk_usage(folder).free < stored_by(own) + site_limits().free_for_uploads:
        raise DiskFull
    try:
        with ExitStack() as on_failure, ExitStack() as making:
            with _lock:
                if (last := _being_sent.get(account.id)) and not last.closed:
                    raise TooOften("Your last download is not over.", "Let it end, or cancel it.", 60)
                if cache.get_or_set(key, 0, timeout=3600) == _AN_HOUR:
                    raise TooOften(
                        f"You have reached the limit of {_AN_HOUR} downloads an hour.",
                        "Try again later.",
                        3600,
                    )
                if not _being_made.acquire(blocking=False):
                    raise TooOften("Other downloads are being made.", "Try again in a minute.", 60)
                making.callback(_being_made.release)
                cache.incr(key)
                file = _being_sent[account.id] = on_failure.enter_context(
                    TemporaryFile(prefix=".", dir=folder)
                )
            _write(account, file)
            file.seek(0)
            on_failure.pop_all()
    except OSError as error:
        raise DiskFull from error
    return file


def _write(account: Account, file: IO[bytes]) -> None:
    with zipfile.ZipFile(
        file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
    ) as archive:
        _Download(archive).write(account)


def _rows_of(target: Model) -> dict[str, list[Any]]:
    shown = ((name, LINKS[name].shown.split(), rows) for name, _, rows in linked(target))
    return {name: found for name, fields, rows in shown if fields and (found := list(rows.values(*fields)))}


class _Download:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive, self._folder, self._held = archive, settings.SITE_FOLDER, list(_ALWAYS_HELD)

    def write(self, account: Account) -> None:
        own = ("username", "email", "first_name", "last_name", "date_joined", "last_login", "is_organiser")
        self._json("account.json", {name: getattr(account, name) for name in own} | _rows_of(account))
        entrants: list[Entrant] = []
        for member in account.memberships.all():
            lines = member.community.actions.filter(text__contains=member.key)
            # These are decisions on a grade, which may be a draft. Its history has what is released.
            lines = lines.exclude(text__endswith=f" for {member.key}")
            self._json(
                f"people/{member.key}.json",
                {"log": list(lines.values("at", "text"))} | _rows_of(member),
            )
            entrants += self._entrants_of(member)
            for grade in member.grades.all():
                self._grade(grade)
        for entrant in entrants:
            self._entrant(entrant)
        for version in Version.objects.filter(Q(uploaded_by=account) | Q(entrant__in=entrants)):
            self._version(version)
        lead = _README.format(site=settings.SITE_CONFIG.name, name=account.username)
        self._archive.writestr("README.txt", lead + "".join(f"- {each}\n" for each in self._held))

    def _json(self, name: str, data: object) -> None:
        self._archive.writestr(name, json.dumps(data, indent=2, default=str))

    def _entrants_of(self, member: Member) -> Iterator[Entrant]:
        for place in member.places.all():
            has_mates = place.entrant.places.current().exclude(id=place.id).exists()
            if place.state == Place.State.PAST or (member.is_dropped and has_mates):
                self._held.append(
                    f"The work of {place.entrant.name}, which you are no longer in, but for your own uploads."
                )
            else:
                yield place.entrant

    def _version(self, version: Version) -> None:
        place, competition = f"uploads/{version.id}", version.entrant.competition
        facts = Version.objects.filter(id=version.id).values(*_OF_A_VERSION).get()
        self._json(f"{place}/upload.json", renamed(competition, facts))
        sent, feedback = (
            self._folder.upload(version.sha256),
            self._folder.feedback(competition.slug, version.id),
        )
        for path, name in ((sent, f"sent/{version.file_name}"), (feedback, feedback.name)):
            if path.is_file():
                self._archive.write(path, f"{place}/{name}")

    def _entrant(self, entrant: Entrant) -> None:
        competition, place = entrant.competition, f"entrants/{entrant.competition.slug}/{entrant.id}"
        stores, rounds = [self._folder.ladder(competition.slug), self._folder.unrated(competition.slug)], []
        for entry in entrant.entries.select_related("round"):
            if entry.round.is_hidden:
                self._held.append(
                    f"Your games in {entry.round.name} of {competition.title}, until all are revealed."
                )
            else:
                stores.append(self._folder.round(competition.slug, entry.round.number))
                rounds.append({"round": entry.round.name, "rank": entry.rank, "figures": entry.figures})
        own = {"name": entrant.name, "disqualified_for": entrant.disqualified_for, "rounds": rounds}
        self._json(f"{place}/entrant.json", renamed(competition, own | _rows_of(entrant)))
        for folder in stores:
            self._games(entrant, folder, f"{place}/{folder.name}")

    def _games(self, entrant: Entrant, folder: Path, place: str) -> None:
        names = dict(entrant.competition.entrants.values_list("key", "name"))
        with Store.open_if_there(folder) as store:
            if store is None:
                return
            wanted = GameFilter(entrant.key)
            with self._archive.open(f"{place}/games.jsonl", "w", force_zip64=True) as lines:
                for record in find_games(store, wanted):
                    seen = record.seen_from(seats := record.seats_of([entrant.key]))
                    seen.seats = [names.get(key, key) for key in record.seats]
                    seen.hello_names = [
                        name if at in seats else None for at, name in enumerate(record.hello_names)
                    ]
                    lines.write(f"{seen.to_json()}\n".encode())
            for record in find_games(store, wanted):
                for seat in record.seats_of([entrant.key]):
                    if log := read_log(folder, record, seat):
                        self._archive.writestr(f"{place}/logs/{record.id}-seat{seat}.log", log)

    def _grade(self, grade: Grade) -> None:
        coursework, outcome = grade.coursework, grade.released
        title, place = coursework.competition.title, f"grades/{coursework.competition.slug}"
        history = grade.events.filter(is_for_student=True) if outcome else grade.events.none()
        self._json(
            f"{place}/grade.json",
            {
                "grade": outcome and {name: getattr(outcome, name) for name in _OF_AN_OUTCOME},
                "history": list(history.values("at", "text")),
                "appeals": list(grade.appeals.values("asked_at", "question", "answer", "answered_at")),
            },
        )
        # The words are always the same, since news of a draft or of similar code would tell too much.
        self._held.append(
            f"In {title}: any draft grade, mark or override that is not released, staff's notes, any "
            "comparison with others' code, and the graded games that your feedback does not show. "
            "Ask your teacher for those."
        )
        if outcome:
            grading = rules.grading_of(coursework)
            if with_games := not releasing.replays_wait_until(coursework, grading):
                releasing.note_replays_seen(coursework, grading)
            else:
                self._held.append(f"The replays of {title}, until nobody can hand in on time.")
            for name, content in feedback_files(outcome, with_games=with_games).items():
                self._archive.writestr(f"{place}/feedback/{name}", content)
