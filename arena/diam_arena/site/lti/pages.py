"""The pages about platforms: the organisers', a course's teachers', and an account's own."""

import json

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, reverse
from django.views.decorators.http import require_POST, require_safe

from diam_arena.site import access, views
from diam_arena.site.access import CourseVisit
from diam_arena.site.action_log import log_action
from diam_arena.site.courses.course_pages import course_page
from diam_arena.site.lti import door_pages, launch_pages, links, persons, scopes, service_pages
from diam_arena.site.lti.columns import columns_of
from diam_arena.site.lti.models import CourseLink
from diam_arena.site.refusals import Conflict, Missing, Refusal, required
from diam_arena.text import count


@require_safe
@views.for_organisers
def registering(request: HttpRequest) -> HttpResponse:
    site = views.site_address(request)
    login, launch, keys = (site + reverse(name) for name in ("lti_login", "lti_launch", "lti_jwks"))
    placements = [
        {"placement": "assignment_selection", "message_type": "LtiDeepLinkingRequest"},
        {"placement": "link_selection", "message_type": "LtiDeepLinkingRequest"},
        {"placement": "course_navigation", "message_type": "LtiResourceLinkRequest", "default": "disabled"},
    ]
    canvas = {
        "title": "Diam Arena",
        "description": "Assignments in which a program plays Diam.",
        "oidc_initiation_url": login,
        "target_link_uri": launch,
        "public_jwk_url": keys,
        "scopes": [scopes.LIST_COLUMNS, scopes.SEND_SCORES, scopes.LIST_MEMBERS],
        "extensions": [
            {
                "platform": "canvas.instructure.com",
                "privacy_level": "public",
                "settings": {"placements": placements},
            }
        ],
    }
    context = {
        "values": {
            "Login initiation URL": login,
            "Tool, redirect and deep linking URL": launch,
            "Public key set (JWKS) URL": keys,
        },
        "canvas": json.dumps(canvas, indent=2),
        "is_https": site.startswith("https:"),
        "links": CourseLink.objects.select_related("course").order_by("-id"),
    }
    return render(request, "lti/registering.html", context)


@require_safe
@views.in_course
@views.for_teachers
def course_platform(request: HttpRequest, visit: CourseVisit) -> HttpResponse:
    if (link := CourseLink.objects.filter(course=visit.course).first()) is None:
        return course_page(request, visit, "lti/course.html")
    return course_page(
        request,
        visit,
        "lti/course.html",
        link=link,
        waiting=persons.waiting_in(link),
        unlinked_staff=visit.community.members.staff().listed().filter(link=None).order_by("id"),
        people=link.people.select_related("member__account").order_by("name", "id"),
        columns=columns_of(link),
    )


@require_POST
@views.in_course
@views.for_teachers
def forget_person(request: HttpRequest, visit: CourseVisit) -> HttpResponse:
    people = links.required_link(visit.community).people.all()
    person = required(people, Missing("person here"), subject=request.POST.get("subject"))
    member, whose = person.member, request.POST.get("work")
    name, losses = member.name, ["Grades that the site sent to this person's cells are taken back."]
    if persons.holds_row(person):
        losses.append(f"The account {member.account} loses the row of {name}.")
        if member.places.exists() or member.grades.exists():
            if whose not in ("row", "account"):
                raise Refusal(f"{name} has work or grades here.", "Say whose they are.")
            losses.append(f"The work and the grades stay with the {whose}. That cannot be undone.")
    views.confirm(request, f"Forget who {name} is on the platform?", losses, "Forget it")
    persons.forget(visit, person, row_keeps_work=whose != "account")
    return views.done(request, f"{name} is no longer linked.", "course_platform")


@require_POST
@views.in_course
@views.for_teachers
def fill_column(request: HttpRequest, visit: CourseVisit, number: int) -> HttpResponse:
    column = required(links.required_link(visit.community).assignments.all(), Missing("column"), id=number)
    title = column.coursework.competition.title
    losses = ["While both columns are in the gradebook, the assignment may count twice in its total."]
    views.confirm(request, f"Send the grades of {title} to this column too?", losses, "Send them")
    column.is_confirmed = True
    column.save(update_fields=["is_confirmed"])
    log_action(visit.account, f"had the grades of {title} sent to a second column", visit.community)
    return views.done(request, f"That column gets the grades of {title} too.", "course_platform")


@require_POST
@views.in_course
@views.for_teachers
def unlink_course(request: HttpRequest, visit: CourseVisit) -> HttpResponse:
    link = links.required_link(visit.community)
    dropping = links.brought_by(visit, link) if "drop" in request.POST else []
    losses = [
        "Its links stop working, and no more grades are sent, until a teacher links a course again.",
        "The site forgets who each member is on the platform. Grades that were sent stay there.",
        f"The {count(len(dropping), 'member')} that it brought will be dropped. Their work is kept."
        if dropping
        else "Everyone keeps their work and their role here.",
    ]
    views.confirm(request, f"Unlink {visit.course.title} from its platform?", losses, "Unlink it")
    links.unlink_course(visit, link, dropping)
    return views.done(request, "The course is no longer linked.", "course_platform")


@require_POST
def unlink_account(request: HttpRequest, number: int) -> HttpResponse:
    me = access.signed_in(views.account_of(request))
    link = required(me.platform_links.all(), Missing("link of yours", "It may have been removed."), id=number)
    if not persons.has_own_way_in(me):
        raise Conflict("You need that link to sign in.", "Set a password first, and then remove it.")
    link.delete()
    return views.done(request, "That platform no longer signs in to this account.", "account")


SITE = [
    *service_pages.SITE,
    path("lti/login", door_pages.login, name="lti_login"),
    path("lti/launch", door_pages.launch, name="lti_launch"),
    path("lti/jwks", door_pages.keys, name="lti_jwks"),
    path("lti/answer", door_pages.answer, name="lti_answer"),
    path("lti/continue/<slug:nonce>", launch_pages.continue_launch, name="lti_continue"),
    path("organise/platforms", registering, name="platforms"),
    path("account/platforms/<int:number>/remove", unlink_account, name="unlink_account"),
    path("courses/<slug:slug>/platform", course_platform, name="course_platform"),
    path("courses/<slug:slug>/platform/forget", forget_person, name="forget_person"),
    path("courses/<slug:slug>/platform/columns/<int:number>", fill_column, name="fill_column"),
    path("courses/<slug:slug>/platform/unlink", unlink_course, name="unlink_course"),
]
