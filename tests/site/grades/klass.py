"""A made-up class on the site, graded by the real grader on made-up checks and games."""

from datetime import timedelta
from hashlib import sha256

from django.conf import settings
from django.utils import timezone

from diam_arena.site.accounts.models import Account
from diam_arena.site.competitions.models import Community, Competition
from diam_arena.site.courses.models import Course, Coursework
from diam_arena.site.grades import jobs
from diam_arena.site.grades.models import Grade, Grading
from tests.course.fake_grading import Machine
from tests.site.world import browser_of, program_of, submit

RUNG = '[[rung]]\nbot = "random"\npoints = {}\ntarget = "50%"\nopenings = 1\n'
REPORT = '[[item]]\nname = "Report"\npoints = 10\n'


class Klass:
    """tina teaches, asa and ben assist. A bot that wins earns 100, and one that loses 30."""

    def __init__(self, slug="hw", machine=None):
        self.slug, self.machine, self.members, self._programs = slug, machine or Machine(), {}, {}
        community = Community.objects.create(admission="invitation")
        self.course = Course.objects.create(
            slug=f"{slug}-course", title=f"Course {slug}", community=community
        )
        self.competition = Competition.objects.create(slug=slug, title="Homework", community=community)
        self.deadline = timezone.now().replace(microsecond=0) - timedelta(days=1)
        Coursework.objects.create(competition=self.competition)
        self.rubric()
        self.page, self.api = f"/c/{slug}/manage/grades", f"/api/v1/competitions/{slug}"
        for name, role in ("tina", "teacher"), ("asa", "assistant"), ("ben", "assistant"):
            self._join(name, role=role)

    @property
    def coursework(self):
        return Coursework.objects.get(competition=self.competition)

    def rubric(self, rung=70, more=""):
        top = f'title = "Homework"\ndeadline = "{self.deadline.isoformat()}"\nlate_penalty = "10%"\n'
        Coursework.objects.filter(competition=self.competition).update(text=top + RUNG.format(rung) + more)

    def _join(self, name, **fields):
        account = Account.objects.filter(username=name).first() or Account.objects.create_user(name)
        self.members[name] = self.competition.community.members.create(account=account, **fields)
        return self.members[name]

    def student(self, name, code=None, **upload):
        self._join(name, roster_id=name, roster_name=name.title(), roster_email=f"{name}@example.edu")
        return code and self.upload(name, code, **upload)

    def team(self, name, mate):
        entrant = self.members[mate].entrant_in(self.competition)
        self.members[name].places.create(entrant=entrant, competition=self.competition)

    def upload(self, name, code, late=timedelta(hours=-1), status="active"):
        member = self.members[name]
        if not (entrant := member.entrant_in(self.competition)):
            entrant = self.competition.entrants.create(key=f"e-{name}", name=member.alias)
            member.places.create(entrant=entrant, competition=self.competition)
        folder, digest = settings.SITE_FOLDER, sha256(code.encode()).hexdigest()
        folder.uploads.mkdir(exist_ok=True)
        folder.upload(digest).write_text(code)
        if status == "active":
            entrant.versions.filter(status="active").update(status="retired")
        sent = {"uploaded_by": member.account, "uploaded_at": self.deadline + late}
        return entrant.versions.create(file_name="bot.py", sha256=digest, status=status, **sent)

    def browser(self, name):
        return browser_of(self.members[name].account)

    def program(self, name):
        if name not in self._programs:
            self._programs[name] = program_of(name)
        return self._programs[name]

    def page_of(self, name):
        return f"{self.page}/students/{self.members[name].id}/"

    def press(self, who, action, **form):
        """Send a form from the list of grades, or to an address that is given whole."""
        address = action if action.startswith("/") else f"{self.page}/{action}"
        return submit(self.browser(who), self.page if who not in self.students else "/", address, **form)

    @property
    def students(self):
        return [name for name, member in self.members.items() if member.roster_id]

    def work(self):
        """Do as the runner does."""
        self.machine.played.clear()
        jobs.work(Grading.objects.get(coursework=self.coursework).id, self.machine)

    def grade(self):
        assert self.program("asa").post(f"{self.api}/grades").status_code == 202
        self.work()

    def release(self):
        assert self.program("tina").post(f"{self.api}/grades/release").status_code == 200

    def override(self, name, who="asa", reason="A reason.", **keys):
        table = {"id": name, "reason": reason, **keys}
        return self.program(who).post(f"{self.api}/overrides", table, content_type="application/json")

    def listed(self, who="asa"):
        return self.program(who).get(f"{self.api}/grades").json()

    def column(self, name="points"):
        return {row["id"]: row[name] for row in self.listed()["items"]}

    def seen_by(self, name):
        """The points that a student sees, in a list that is empty if they see no grade."""
        return [row["points"] for row in self.listed(name)["items"]]

    def grade_of(self, name):
        return Grade.objects.get(coursework=self.coursework, member=self.members[name])

    def history(self, name):
        return [
            (each.by and each.by.username, each.text) for each in self.grade_of(name).events.order_by("id")
        ]
