"""The routes of erasure, as in routes.py."""

from django.conf import settings

from diam_arena.site.courses.models import Course
from diam_arena.site.erasure import notes, rules
from diam_arena.site.erasure.models import Erasure, Expiry
from tests.site.routes import ACCOUNTS, ORGANISERS, ORGANISERS_DO, TEACHERS, TEACHERS_DO, C, Route, answers

COURSE = "/courses/main"


def restored(world):
    notes.note(settings.SITE_FOLDER, "erased", rules.mark_of(world.cy))
    return {"target": f"account {world.cy.id}"}


def set_to_expire(world):
    Expiry.objects.create(course=Course.objects.get(slug="main"), days=1)


ROUTES = [
    Route("own_data", "/account/data.zip", ACCOUNTS),
    Route("erasures", "/organise/erasures", ORGANISERS),
    Route("erasure", "/erasures/{erasure}", answers(404, tina=200, olga=200)),
    Route("erase_account", "/organise/accounts/{ann}/erase", ORGANISERS_DO, {}, asks=True),
    Route("erase_again", "/organise/erasures/again", ORGANISERS_DO, {}, asks=True, prepare=restored),
    Route("erase_member", C + "/manage/people/{erased}/erase", TEACHERS_DO, {}, asks=True),
    Route("course_erase_member", COURSE + "/people/{erased}/erase", TEACHERS_DO, {}, asks=True),
    Route("erase_course", f"{COURSE}/erase", TEACHERS_DO, {}, asks=True),
    Route("course_keeping", f"{COURSE}/keeping", TEACHERS),
    Route("course_keeping", f"{COURSE}/keeping", TEACHERS_DO, {"days": ""}, prepare=set_to_expire),
]


def furnish(world):
    earlier = Erasure.objects.create(
        kind="member", number=0, title="a student", community=world.main.community
    )
    return {"erasure": earlier.id, "erased": world.cy.memberships.get().id}
