"""The pages about platforms: the organisers', a course's teachers', and an account's own."""

import json

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, reverse
from django.views.decorators.http import require_POST, require_safe

from diam_arena.site import access, views
from diam_arena.site.access import CourseVisit
from diam_arena.site.accounts.identities import identities_of
from diam_arena.site.action_log import log_action
from diam_arena.site.courses.course_pages import course_page
from diam_arena.site.lti import arrival_pages, door_pages, links, persons, service_pages
from diam_arena.site.lti.models import CourseLink
from diam_arena.site.refusals import Conflict, Missing, required
from diam_arena.text import count

_ASKED_AT_ONCE = 100
_SCOPES = [
    "https://purl.imsglobal.org/spec/lti-ags/scope/lineitem",
    "https://purl.imsglobal.org/spec/lti-ags/scope/result.readonly",
    "https://purl.imsglobal.org/spec/lti-ags/scope/score",
    "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly",
]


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
        "scopes": _SCOPES,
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


def link_of(visit: CourseVisit) -> CourseLink:
    missing = Missing("link to a platform", "Open the site from your course on the platform first.")
    return required(CourseLink.objects.all(), missing, course=visit.course)


@require_safe
@views.in_course
@views.for_teachers
def course_platform(request: HttpRequest, visit: CourseVisit) -> HttpResponse:
    if (link := CourseLink.objects.filter(course=visit.course).first()) is None:
        return course_page(request, visit, "lti/course.html")
    rows, waiting = (
        list(persons.free_rows(visit.community)),
        persons.waiting_in(link),
    )
    everyone = list(waiting)
    return course_page(
        request,
        visit,
        "lti/course.html",
        link=link,
        rows=rows,
        waiting=[(each, persons.suggestion(each, rows, everyone)) for each in everyone[:_ASKED_AT_ONCE]],
        more_waiting=len(everyone[_ASKED_AT_ONCE:]),
        people=link.people.select_related("member__account").order_by("name", "id"),
        assignment_links=link.assignments.exclude(resource_link_id="").order_by("id"),
    )


@require_POST
@views.in_course
@views.for_teachers
def say_who(request: HttpRequest, visit: CourseVisit) -> HttpResponse:
    rows = {row.key: row for row in persons.free_rows(visit.community)}
    said = [
        (each, key)
        for each in persons.waiting_in(link_of(visit))
        if (key := request.POST.get(each.member.key))
    ]
    losses = []
    for person, key in said:
        row, name = rows.pop(key, None), person.name or person.member.name
        if row is None and key != "new":
            raise Conflict(f"The row chosen for {name} is another person's.", "Choose each row only once.")
        if row and row.account:
            losses.append(
                f"The account {row.account} loses the row of {row.name}, and its work goes to {name}."
            )
        if row and row.role != person.member.role:
            losses.append(f"The row of {row.name} has the role {row.role}, and {name} gets the higher role.")
        persons.say_who(visit, person, row)
    views.confirm(request, "Are these the same people?", losses, "Yes, they are")
    return views.done(request, f"You settled {count(len(said), 'row')} of the roster.", "course_platform")


@require_POST
@views.in_course
@views.for_teachers
def forget_person(request: HttpRequest, visit: CourseVisit) -> HttpResponse:
    person = required(
        link_of(visit).people.all(), Missing("person here"), subject=request.POST.get("subject")
    )
    name = person.member.name
    losses = ["No grade of theirs is sent until they come from the platform again. Their work and role stay."]
    views.confirm(request, f"Forget who {name} is on the platform?", losses, "Forget it")
    log_action(visit.account, f"unlinked {person.member.key} from the platform", visit.community)
    person.delete()
    return views.done(request, f"{name} is no longer linked.", "course_platform")


@require_POST
@views.in_course
@views.for_teachers
def relink(request: HttpRequest, visit: CourseVisit, number: int) -> HttpResponse:
    link = required(link_of(visit).assignments.all(), Missing("link"), id=number)
    if slug := request.POST.get("assignment"):
        link.coursework = required(visit.course.assignments(), Missing("assignment"), competition__slug=slug)
        link.save()
        text = f"led the link {link.title} to {link.coursework.competition.title}"
    else:
        link.delete()
        text = f"forgot the link {link.title}"
    losses = ["Grades that were sent to its column stay, unless the link now leads to another assignment."]
    views.confirm(request, "Change this link?", losses, "Change it")
    log_action(visit.account, text, visit.community)
    return views.done(request, f"You {text}.", "course_platform")


@require_POST
@views.in_course
@views.for_teachers
def unlink_course(request: HttpRequest, visit: CourseVisit) -> HttpResponse:
    link = link_of(visit)
    dropping = links.brought_by(visit, link) if "drop" in request.POST else []
    losses = [
        "Its links stop working, and no more grades are sent, until a teacher links a course again.",
        f"The site forgets who {count(link.people.count(), 'member')} are on the platform.",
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
    if not (me.has_usable_password() or identities_of(me).exists()):
        raise Conflict("You need that link to sign in.", "Set a password first, and then remove it.")
    link.delete()
    return views.done(request, "That platform no longer signs in to this account.", "account")


SITE = [
    *service_pages.SITE,
    path("lti/login", door_pages.login, name="lti_login"),
    path("lti/launch", door_pages.launch, name="lti_launch"),
    path("lti/jwks", door_pages.keys, name="lti_jwks"),
    path("lti/answer", door_pages.answer, name="lti_answer"),
    path("lti/arrive/<slug:nonce>", arrival_pages.arrive, name="lti_arrive"),
    path("organise/platforms", registering, name="platforms"),
    path("account/platforms/<int:number>/remove", unlink_account, name="unlink_account"),
    path("courses/<slug:slug>/platform", course_platform, name="course_platform"),
    path("courses/<slug:slug>/platform/who", say_who, name="say_who"),
    path("courses/<slug:slug>/platform/forget", forget_person, name="forget_person"),
    path("courses/<slug:slug>/platform/links/<int:number>", relink, name="relink"),
    path("courses/<slug:slug>/platform/unlink", unlink_course, name="unlink_course"),
]
