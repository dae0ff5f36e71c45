"""Brings an assignment's grades up to date, by running `grade`'s own code on its snapshots."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from diam_arena.course.hosted import Order, Results, grade_export
from diam_arena.course.kit import ASSIGNMENT
from diam_arena.engine.executor import Executor
from diam_arena.errors import InputError
from diam_arena.site.courses import export
from diam_arena.site.courses.hand_ins import hand_ins
from diam_arena.site.courses.models import Coursework
from diam_arena.site.grades import snapshots
from diam_arena.site.grades.models import Grading, Snapshot
from diam_arena.site.grades.recording import Fresh, fresh_results, record, record_likenesses
from diam_arena.site.grades.releasing import drop_unused, finish_release
from diam_arena.site.grades.rules import grading_of
from diam_arena.site.people.models import Member
from diam_arena.system.file_trees import remove


@dataclass
class Update:
    """One go at all that a Grading has asked for so far. After a restart a new one finds the games stored."""

    grading: Grading
    executor: Executor
    progress: Callable[[str, int, int], None]

    @property
    def coursework(self) -> Coursework:
        return self.grading.coursework

    def run(self) -> None:
        """Apply the staff's decisions, and then grade the class if that is wanted. Raises ArenaError."""
        grading = self.grading
        if grading.snapshot and grading.applied < grading.decisions:
            try:
                self._apply_decisions(grading.snapshot)
            except InputError:
                Grading.objects.filter(id=grading.id).update(release_after=0)
                # A new grading is the cure for a snapshot that can no longer be graded.
                if not grading.wanted:
                    raise
        if grading.wanted:
            self._grade_class(grading.wanted)
        self._tidy()

    def _apply_decisions(self, current: Snapshot) -> None:
        """Work out again the grades that have new decisions, and do any release that waits for them."""
        decided = self.coursework.grades.filter(decision__gt=self.grading.applied)
        keys = {*decided.values_list("member__key", flat=True)} & current.students.keys()
        fresh: dict[str, Fresh] = {}
        if keys:
            # One student's other upload or new games can change everyone's bonus from the league.
            _, fresh = self._grade(current, only=current.students if "league" in current.columns else keys)
        with transaction.atomic():
            record(current, fresh, keys)
            Grading.objects.filter(id=self.grading.id).update(applied=self.grading.decisions)
            finish_release(self.coursework)

    def _grade_class(self, snapshot: Snapshot) -> None:
        if not (snapshot.fingerprint and snapshots.folder_of(snapshot).is_dir()):
            self.progress("Collecting the work", 0, 0)
            snapshots.fill(snapshot, snapshots.folder_of(snapshot))
            snapshot.save()
        with TemporaryDirectory(dir=snapshots.folder_of(snapshot).parent, prefix=".") as scratch:
            classes, authors = _earlier_classes(self.coursework, Path(scratch))
            results, fresh = self._grade(snapshot, earlier=classes)
        with transaction.atomic():
            grading = grading_of(self.coursework)
            if grading.wanted != snapshot:
                return
            snapshot.columns, snapshot.most_points = list(results.columns), results.most_points
            snapshot.save()
            record(snapshot, fresh, ())
            record_likenesses(snapshot, results, authors)
            grading.snapshot, grading.wanted, grading.applied = snapshot, None, self.grading.decisions
            grading.graded_at, grading.notes = timezone.now(), [*results.troubles, *results.notes]
            grading.save()

    def _grade(
        self, snapshot: Snapshot, only: Collection[str] = (), earlier: dict[str, Path] | None = None
    ) -> tuple[Results, dict[str, Fresh]]:
        """Run the grader for the members with those keys, or for all.

        Returns its results, and the same by the members' keys.
        """
        folder, students = snapshots.folder_of(snapshot), snapshot.students
        if not folder.is_dir():
            raise InputError("The files of the last grading are gone from the server.", "Grade again.")
        snapshots.write_extensions(snapshot, folder)
        snapshots.write_marks(snapshot, folder)
        replaced = snapshots.write_overrides(snapshot, folder)
        replayed = self.coursework.grades.filter(
            replay__range=(1, self.grading.decisions), member__key__in=only or students
        )
        order = Order(
            download=folder / export.SUBMISSIONS,
            assignment=folder / ASSIGNMENT,
            out=settings.SITE_FOLDER.grading(self.coursework.competition.slug),
            only=[students[key]["id"] for key in only],
            retry=[students[key]["id"] for key in replayed.values_list("member__key", flat=True)],
            earlier=earlier or {},
        )
        results = grade_export(order, self.executor, self.progress)
        replayed.update(replay=0)
        return results, fresh_results(snapshot, results, replaced)

    def _tidy(self) -> None:
        """Delete the snapshots that no grade comes from, and the folders that no decision can need."""
        with transaction.atomic():
            drop_unused(self.coursework)
            grading = grading_of(self.coursework)
            kept = [grading.snapshot_id or 0, grading.wanted_id or 0]
            self.coursework.snapshots.filter(outcomes=None).exclude(id__in=kept).delete()
        for folder in settings.SITE_FOLDER.snapshots(self.coursework.competition.slug).glob("*"):
            if folder.name not in map(str, kept):
                remove(folder)


def _earlier_classes(
    coursework: Coursework, folder: Path
) -> tuple[dict[str, Path], dict[tuple[str, str], Member]]:
    """Zip each earlier year's work. Returns the zips by label, and the authors by label and id."""
    classes: dict[str, Path] = {}
    authors: dict[tuple[str, str], Member] = {}
    for earlier in coursework.earlier_years():
        if students := [each for each in hand_ins(earlier) if each.version]:
            label = f"{earlier.course.title} ({earlier.competition.slug})"
            classes[label] = folder / f"{earlier.competition.slug}.zip"
            with classes[label].open("wb") as file:
                export.write_submissions(file, students)
            authors |= {(label, each.id): each.member for each in students}
    return classes, authors
