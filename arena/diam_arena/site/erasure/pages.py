"""The pages that erase, the record of erasures, and a person's download."""

from django import forms
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from diam_arena.site import access, repeats, views
from diam_arena.site.accounts.models import Account
from diam_arena.site.accounts.rules import account_numbered
from diam_arena.site.erasure import expiry, rules
from diam_arena.site.erasure.asking import ask_for
from diam_arena.site.erasure.download import open_download
from diam_arena.site.erasure.models import Erasure, Expiry
from diam_arena.site.erasure.subjects import Target, kind_of
from diam_arena.site.people.models import Role
from diam_arena.site.refusals import Conflict, Missing, required


class ExpiryForm(forms.Form):
    days = forms.IntegerField(
        label="Days to keep it after its last day",
        help_text="Leave it empty to keep the course until someone erases it.",
        min_value=0,
        max_value=36500,
        required=False,
    )


def _erase(request: HttpRequest, by: Account, target: Target) -> HttpResponse:
    losses = rules.losses(target, with_paths=by.is_organiser)
    views.confirm(request, f"Erase {rules.name_of(target)}?", losses, "Erase for good")
    repeats.about(request, "erasure", kind_of(target), target.id)
    return redirect("erasure", ask_for(by, target).id)


@require_POST
@views.for_organisers
def erase_account(request: HttpRequest, number: int) -> HttpResponse:
    by, account = views.organiser_of(request), account_numbered(number)
    if account == by:
        raise Conflict("You cannot erase your own account here.", "Ask another organiser.")
    return _erase(request, by, account)


@require_POST
@views.for_teachers
def erase_member(request: HttpRequest, visit: access.CommunityVisit, number: int) -> HttpResponse:
    missing = Missing("person here", "They may have been erased already.")
    member = required(visit.community.members.listed(), missing, id=number)
    if member.role != Role.STUDENT:
        raise Conflict(
            f"{member.name} is on the staff.",
            "Make them a student first, or ask an organiser to erase their account.",
        )
    return _erase(request, visit.require_teacher(), member)


@require_POST
@views.in_course
@views.for_teachers
def erase_course(request: HttpRequest, visit: access.CourseVisit) -> HttpResponse:
    return _erase(request, visit.require_teacher(), visit.community)


@require_POST
@views.for_organisers
def erase_again(request: HttpRequest) -> HttpResponse:
    for target in rules.come_back():
        if request.POST.get("target") == f"{kind_of(target)} {target.id}":
            return _erase(request, views.organiser_of(request), target)
    return redirect("erasures")


@views.form_page
@views.in_course
@views.for_teachers
def keeping(request: HttpRequest, visit: access.CourseVisit) -> HttpResponse:
    own = Expiry.objects.filter(course=visit.course).first()
    form = ExpiryForm(request.POST if request.method == "POST" else None, initial={"days": own and own.days})
    if form.is_valid():
        repeats.about(request, "expiry", visit.slug)
        expiry.set_expiry(visit.require_teacher(), visit.course, form.cleaned_data["days"])
        return views.done(request, "That is saved.", "course_keeping")
    context = {
        "visit": visit,
        "course": visit.course,
        "form": form,
        "day": own and expiry.earliest_day(own),
        "is_set": own is not None,
        "warning_days": expiry.WARNING.days,
        "erasures": visit.community.erasures.order_by("-id")[:200],
    }
    return render(request, "erasure/keeping.html", context)


@require_safe
def erasure(request: HttpRequest, number: int) -> HttpResponse:
    me = access.signed_in(views.account_of(request))
    found = required(Erasure.objects.all(), Missing("erasure"), id=number)
    is_teacher = found.community and access.CommunityVisit(me, found.community).is_teacher
    if not (me.is_organiser or is_teacher or found.by == me):
        raise Missing("erasure")
    backups = list(rules.backups_holding(found.finished_at, with_paths=me.is_organiser))
    return render(request, "erasure/erasure.html", {"erasure": found, "backups": backups})


@require_safe
@views.for_organisers
def erasures(request: HttpRequest) -> HttpResponse:
    context = {
        "page": views.paged(request, Erasure.objects.order_by("-id")),
        "come_back": [(f"{kind_of(each)} {each.id}", rules.name_of(each)) for each in rules.come_back()],
    }
    return render(request, "erasure/erasures.html", context)


@require_safe
@never_cache
def own_data(request: HttpRequest) -> FileResponse:
    me = access.signed_in(views.account_of(request))
    return FileResponse(open_download(me), as_attachment=True, filename="my-data.zip")


SITE = [
    path("account/data.zip", own_data, name="own_data"),
    path("organise/accounts/<int:number>/erase", erase_account, name="erase_account"),
    path("organise/erasures", erasures, name="erasures"),
    path("organise/erasures/again", erase_again, name="erase_again"),
    path("erasures/<int:number>", erasure, name="erasure"),
    path("courses/<slug:slug>/keeping", keeping, name="course_keeping"),
    path("courses/<slug:slug>/erase", erase_course, name="erase_course"),
    path(
        "courses/<slug:slug>/people/<int:number>/erase",
        views.in_course(erase_member),
        name="course_erase_member",
    ),
]
COMPETITION = [
    path("manage/people/<int:number>/erase", views.in_competition(erase_member), name="erase_member")
]
