"""An erasure's changes to files. Each can be made again after a kill, and none needs an erased name."""

from collections.abc import Collection, Iterable
from pathlib import Path

from diam_arena.bots.builds.cache import evict
from diam_arena.course.feedback.student import FEEDBACK
from diam_arena.course.grading.class_league import LEAGUE_FOLDER
from diam_arena.course.grading.plan import NAME_TAKEN
from diam_arena.course.kit import ASSIGNMENT
from diam_arena.course.rubric.assignment import read_assignment
from diam_arena.results.privacy import REPORTS
from diam_arena.results.store import STORE_NAME, Store
from diam_arena.results.store.erasing import blank_out, keep_only_students
from diam_arena.site.competitions.models import Competition
from diam_arena.site.courses import export
from diam_arena.site.courses.models import Coursework, PrivateFile, coursework_of
from diam_arena.site.erasure import notes
from diam_arena.site.folder import SiteFolder
from diam_arena.site.grades import snapshots
from diam_arena.site.storage.files import remove_scores_of_deleted, remove_unneeded_uploads
from diam_arena.site.uploads.models import Version
from diam_arena.submissions import SUBMISSIONS
from diam_arena.submissions.layouts.listed import copy_download
from diam_arena.system.file_trees import remove


def clear_competition(folder: SiteFolder, competition: Competition, keys: Collection[str]) -> None:
    """Take erased people out of a competition's folder. `keys` are those of their entrants."""
    slug = competition.slug
    rounds = (folder.round(slug, each.number) for each in competition.rounds.all())
    for place in (folder.ladder(slug), folder.unrated(slug), *rounds):
        if keys and (place / STORE_NAME).exists():
            with Store.open_to_write(place) as store:
                blank_out(store, keys)
            _remove_all(place / name for name in REPORTS)
    if coursework := coursework_of(competition):
        remove(folder.gradebook(slug))
        _clear_grading(folder.grading(slug), coursework, keys)
        _clear_snapshots(folder.snapshots(slug), coursework)


def _clear_grading(place: Path, coursework: Coursework, keys: Collection[str]) -> None:
    """Keep only the classmates' games, so that a later decision on a grade plays none of them again."""
    _remove_all(place / name for name in (SUBMISSIONS, FEEDBACK, LEAGUE_FOLDER, *REPORTS))
    _remove_all(each for each in place.glob(".*") if each.is_dir())
    if not (place / STORE_NAME).exists():
        return
    competition, rungs, students = coursework.competition, set[str](), set[str]()
    for snapshot in coursework.snapshots.all():
        students.update(each["id"] for each in snapshot.students.values())
        if (file := snapshots.folder_of(snapshot) / ASSIGNMENT).exists():
            rungs.update(each.name for each in read_assignment(file).rungs)
    teams = competition.entrants.filter(is_house_bot=False).exclude(key__in=keys)
    students.update(teams.values_list("name", flat=True))
    # A correction may since have given an erased student's id to a classmate, so the code tells too.
    versions = Version.objects.entered_in(competition).uploaded()
    gone = {*versions.filter(sha256="", entrant__key__in=keys).values_list("digest", flat=True)}
    gone.difference_update(versions.kept().values_list("digest", flat=True))
    with Store.open_to_write(place) as store:
        keep_only_students(
            store,
            rungs,
            lambda name, version: name.replace(NAME_TAKEN, "") in students and version not in gone,
        )


def _clear_snapshots(place: Path, coursework: Coursework) -> None:
    written = {str(each.id): each for each in coursework.snapshots.exclude(fingerprint="")}
    for path in place.glob("*"):
        download = path / export.SUBMISSIONS
        if not ((snapshot := written.get(path.name)) and download.exists()):
            remove(path)
            continue
        draft = download.with_suffix(".draft")
        with draft.open("wb") as file:
            copy_download(download, file, [each["id"] for each in snapshot.students.values()])
        draft.replace(download)
        snapshots.write_marks(snapshot, path)
        snapshots.write_overrides(snapshot, path)


def clear_leftovers(folder: SiteFolder) -> None:
    """Delete each upload, and each copy of one, that no row needs. No job may be running."""
    remove_unneeded_uploads(folder, wait=True)
    remove_scores_of_deleted(folder)
    versions = list(Version.objects.exclude(sha256="").values_list("id", "digest"))
    private = PrivateFile.objects.values_list("id", flat=True)
    rungs = folder.unpacked_rung(0).parent
    for place, kept in (
        (rungs.parent, {rungs.name, *(str(each[0]) for each in versions)}),
        (rungs, {*map(str, private)}),
    ):
        _remove_all(each for each in place.glob("[!.]*") if each.name not in kept)
    # A grading that was killed leaves earlier years' work here.
    _remove_all(folder.competitions.glob("*/snapshots/.*"))
    digests = {digest.partition("+")[0] for _, digest in versions}
    for cache in notes.caches(folder):
        evict(cache, digests)


def _remove_all(paths: Iterable[Path]) -> None:
    for path in list(paths):
        remove(path)
