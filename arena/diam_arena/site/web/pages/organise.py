"""The organisers' pages for the whole site."""

import shutil

from django.conf import settings
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from diam_arena.site.models import (
    Account,
    Competition,
    MatchRequest,
    OrganiserAction,
    RetryRequest,
    RunnerStatus,
    Version,
)
from diam_arena.site.services import accounts, tokens
from diam_arena.site.services.entrants import with_names
from diam_arena.site.services.health import live_runner
from diam_arena.site.services.limits import site_limits
from diam_arena.site.web.views import done, for_organisers, organiser_of, paged, searched, site_address


@require_safe
@for_organisers
def status(request: HttpRequest) -> HttpResponse:
    versions = Version.objects.select_related("entrant__competition").defer("steps").order_by("id")
    waiting = versions.filter(status__in=(Version.Status.WAITING, Version.Status.CHECKING))
    house = versions.filter(entrant__is_house_bot=True, entrant__is_withdrawn=False)
    has_another_try = house.exclude(status=Version.Status.REJECTED).values("entrant")
    free = shutil.disk_usage(settings.SITE_FOLDER.path).free
    joined = Count("members", filter=Q(members__account__isnull=False))
    if runner := RunnerStatus.objects.first():
        runner.trouble, runner.activity = (
            with_names(None, text) for text in (runner.trouble, runner.activity)
        )
    context = {
        "runner": runner,
        "is_up": live_runner() is not None,
        "uploads": paged(request, waiting, 20),
        "matches": MatchRequest.objects.filter(finished_at=None).count(),
        "retries": RetryRequest.objects.filter(finished_at=None).count(),
        "broken_house_bots": house.exclude(entrant__in=has_another_try)[:10],
        "free": free,
        "is_disk_low": free < site_limits().free_for_uploads + site_limits().upload_size,
        "competitions": Competition.objects.annotate(joined=joined).order_by("-id"),
    }
    return render(request, "site/status.html", context)


@require_safe
@for_organisers
def list_accounts(request: HttpRequest) -> HttpResponse:
    found = Account.objects.filter(username__icontains=searched(request)).order_by(
        "-is_organiser", "username"
    )
    return render(request, "site/accounts.html", {"page": paged(request, found)})


@require_POST
@for_organisers
def change_account(request: HttpRequest, number: int) -> HttpResponse:
    account = accounts.account_numbered(number)
    text = accounts.change_account(organiser_of(request), account, request.POST.get("change", ""))
    return done(request, f"You {text}.", "accounts")


@require_POST
@never_cache
@for_organisers
def reset_link(request: HttpRequest, number: int) -> HttpResponse:
    account = accounts.account_numbered(number)
    link = site_address(request) + accounts.issue_reset_link(organiser_of(request), account)
    return render(
        request, "site/reset_link.html", {"owner": account, "link": link, "days": tokens.LINK_LIFE.days}
    )


@require_safe
@for_organisers
def action_log(request: HttpRequest) -> HttpResponse:
    actions = OrganiserAction.objects.select_related("account", "competition").order_by("-id")
    return render(request, "site/action_log.html", {"page": paged(request, actions)})
