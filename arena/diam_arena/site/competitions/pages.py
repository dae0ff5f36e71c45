"""The front page, and a competition's rules, starters, settings and log."""

from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import path
from django.views.decorators.http import require_safe

from diam_arena.bots.starters import starter_files
from diam_arena.site import access, repeats, views
from diam_arena.site.access import Visit
from diam_arena.site.accounts.pages import log_page
from diam_arena.site.competitions.forms import CompetitionForm
from diam_arena.site.competitions.models import Competition
from diam_arena.site.competitions.rules import languages_of, terms_of
from diam_arena.site.courses.course_pages import courses_of
from diam_arena.site.ladder.tables import standings
from diam_arena.site.people.rules import carry_people_over
from diam_arena.site.refusals import Missing
from diam_arena.site.rounds.tables import champion_of

WON_POSITION = {"position": "OM/R/RO/B/MB/-/BO/-"}


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    courses = courses_of(account := views.account_of(request))
    # A course's own page lists its assignments, with the dates that hold for the visitor.
    listed = {course.community_id for course in courses}
    others = [each for each in access.best_to_start_in(account) if each.community_id not in listed]
    page = views.paged(request, others, 12)
    tables = [(competition, standings(competition), champion_of(competition)) for competition in page]
    context = {"page": page, "tables": tables, "board": WON_POSITION, "courses": courses}
    return render(request, "competitions/home.html", context)


def _rules_context(request: HttpRequest, visit: Visit) -> dict[str, Any]:
    competition = visit.competition
    return {
        "terms": terms_of(competition),
        "languages": languages_of(competition),
        "address": views.site_address(request),
        "game_rules": render_to_string("competitions/diam.md", {"players": competition.players}),
    }


@require_safe
@views.in_competition
def rules_page(request: HttpRequest, visit: Visit) -> HttpResponse:
    return views.competition_page(
        request, visit, "competitions/rules.html", board=WON_POSITION, **_rules_context(request, visit)
    )


@require_safe
@views.in_competition
def rules_file(request: HttpRequest, visit: Visit) -> HttpResponse:
    context = {"competition": visit.competition, **_rules_context(request, visit)}
    return views.download(f"{visit.slug}-rules.md", render_to_string("competitions/rules.md", context))


@require_safe
@views.in_competition
def starter(request: HttpRequest, visit: Visit, language: str) -> HttpResponse:
    if language not in languages_of(visit.competition):
        raise Missing("starter in this competition", "Its rules list the languages.")
    return views.download(f"starter-{language}.zip", _zipped(language))


@cache
def _zipped(language: str) -> bytes:
    return views.zipped("mybot", starter_files(language))


@views.form_page
@views.for_organisers
@repeats.safe_by_state
def new_competition(request: HttpRequest) -> HttpResponse:
    by = views.organiser_of(request)
    old = access.visit(by, request.GET["after"]).competition if "after" in request.GET else None
    if old and old.is_course:
        return redirect("copy_course", old.coursework.course.slug)
    form = CompetitionForm(Competition(follows=old), request.POST or None, like=old)
    if form.is_valid():
        new, text = form.save_as(by), "The competition is made. Now bring people in."
        if old and "people" in request.POST:
            carry_people_over(by, old, new)
            text = "The new season is made, with the old one's people. They each need to upload a bot."
        return views.done(request, text, "people", new.slug)
    return render(request, "competitions/new_competition.html", {"form": form, "old": old})


@views.form_page
@views.in_competition
@views.for_teachers
def settings(request: HttpRequest, visit: Visit) -> HttpResponse:
    form = CompetitionForm(visit.competition, request.POST or None)
    if form.is_valid():
        repeats.about(request, "settings", visit.slug, form=form)
        losses = form.losses()
        form.save_as(visit.require_teacher())
        views.confirm(request, "Save these settings?", losses, "Save the settings")
        return views.done(request, "The settings are saved.", "settings")
    return views.competition_page(request, visit, "competitions/settings.html", form=form)


@require_safe
@views.in_competition
@views.for_teachers
def log(request: HttpRequest, visit: Visit) -> HttpResponse:
    """Show what the staff have done here, or in a course anywhere in it."""
    page = log_page(request, visit.community.actions.all())
    return views.competition_page(request, visit, "competitions/log.html", page=page)


SITE = [
    path("", home, name="home"),
    path("organise/new", new_competition, name="new_competition"),
]
COMPETITION = [
    path("rules", rules_page, name="rules"),
    path("rules.md", rules_file, name="rules_file"),
    path("starters/<slug:language>.zip", starter, name="starter"),
    path("manage/settings", settings, name="settings"),
    path("manage/log", log, name="competition_log"),
]
