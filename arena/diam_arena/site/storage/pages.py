"""The forms that delete uploads, and the organisers' page of who uses the disk."""

import shutil
from collections import Counter
from functools import partial
from typing import NamedTuple

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from diam_arena.bots.builds.cache import weight_of
from diam_arena.site import access, views
from diam_arena.site.accounts.models import Account
from diam_arena.site.competitions.models import Competition
from diam_arena.site.limits import site_limits
from diam_arena.site.refusals import Missing, required
from diam_arena.site.storage import deleting
from diam_arena.site.uploads import quota
from diam_arena.site.uploads.models import Version
from diam_arena.system.file_trees import size_of
from diam_arena.system.folders import cache_folder


class Use(NamedTuple):
    """What one account or competition takes of the quota."""

    size: int
    copies: int
    uploads: int
    id: int
    has_old: bool


def _uses(owner: str) -> list[Use]:
    """Return the use of each value of the field `owner`, the largest first."""
    versions = Version.objects.uploaded().kept().exclude(**{owner: None})
    uploads, stored = Counter(versions.values_list(owner, flat=True)), Counter[int]()
    for each, _, size in versions.values_list(owner, "sha256", "size").distinct():
        stored[each] += size
    copies = quota.copies_by(versions, owner)
    with_old = set(versions.old().values_list(owner, flat=True))
    return sorted(
        (
            Use(stored[each] + copies[each], copies[each], number, each, each in with_old)
            for each, number in uploads.items()
        ),
        reverse=True,
    )


@require_safe
@views.for_organisers
def storage(request: HttpRequest) -> HttpResponse:
    folder, page = settings.SITE_FOLDER, views.paged(request, _uses("uploaded_by"), 20)
    accounts, competitions = (
        Account.objects.in_bulk([each.id for each in page]),
        Competition.objects.in_bulk(),
    )
    context = {
        "page": page,
        "accounts": [(accounts[each.id], each) for each in page],
        "competitions": [
            (competitions[each.id], each, size_of(folder.competitions / competitions[each.id].slug))
            for each in _uses("entrant__competition")
        ],
        "used": quota.used_by(Version.objects.all()),
        "left": max(0, quota.room_left()),
        "free": shutil.disk_usage(folder.path).free,
        "cache": weight_of(cache_folder()),
        "backups": size_of(folder.backups),
        "limits": site_limits(),
    }
    return render(request, "storage/storage.html", context)


@require_POST
@views.for_organisers
def free_account(request: HttpRequest, number: int) -> HttpResponse:
    account = required(Account.objects.all(), Missing("account"), id=number)
    versions, by = Version.objects.filter(uploaded_by=account), views.organiser_of(request)
    text = deleting.delete_unneeded(versions, account.username, partial(views.confirm, request), by)
    return views.done(request, text, "storage")


@require_POST
@views.for_organisers
def free_competition(request: HttpRequest, number: int) -> HttpResponse:
    competition = required(Competition.objects.all(), Missing("competition"), id=number)
    versions, by = Version.objects.entered_in(competition), views.organiser_of(request)
    text = deleting.delete_unneeded(versions, competition.title, partial(views.confirm, request), by)
    return views.done(request, text, "storage")


@require_POST
@views.in_competition
def delete_upload(request: HttpRequest, visit: access.Visit, number: int) -> HttpResponse:
    version = access.private_version(visit, number)
    deleting.delete_one(visit, version, partial(views.confirm, request))
    return views.done(request, f"Version {version.number} is deleted.", "version", number)


@require_POST
@views.in_competition
def delete_old_uploads(request: HttpRequest, visit: access.Visit) -> HttpResponse:
    deleting.require_say(visit, entrant := visit.own_entrant())
    versions = Version.objects.filter(entrant=entrant)
    text = deleting.delete_unneeded(versions, entrant.name, partial(views.confirm, request))
    return views.done(request, text, "mine")


SITE = [
    path("organise/storage", storage, name="storage"),
    path("organise/storage/accounts/<int:number>", free_account, name="free_account"),
    path("organise/storage/competitions/<int:number>", free_competition, name="free_competition"),
]
COMPETITION = [
    path("versions/<int:number>/delete", delete_upload, name="delete_upload"),
    path("mine/delete", delete_old_uploads, name="delete_old_uploads"),
]
