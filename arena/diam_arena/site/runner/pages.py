"""The pages that say how the runner is: /health, and the organisers' status."""

import shutil
from functools import partial

from django.conf import settings
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_safe

from diam_arena.site import views
from diam_arena.site.competitions.models import Competition
from diam_arena.site.ladder.models import MatchRequest, RetryRequest
from diam_arena.site.limits import site_limits
from diam_arena.site.people.entrants import map_texts, with_names
from diam_arena.site.runner.models import RunnerStatus, live_runner
from diam_arena.site.uploads.models import Version
from diam_arena.site.uploads.quota import room_left


@require_safe
def health(request: HttpRequest) -> HttpResponse:
    if runner := live_runner():
        if runner.stall:
            return JsonResponse({"status": "trouble", "work": "not moving"})
        return JsonResponse({"status": "trouble" if runner.trouble else "ok"})
    response = JsonResponse({"status": "the runner is not up"}, status=503)
    # Django would log each as an error, and a monitor asks often while the runner starts.
    response._has_been_logged = True  # type: ignore[attr-defined]
    return response


@require_safe
@views.for_organisers
def status(request: HttpRequest) -> HttpResponse:
    versions = Version.objects.select_related("entrant__competition").defer("steps").order_by("id")
    waiting = versions.undecided().in_good_standing()
    house = versions.filter(entrant__is_house_bot=True, entrant__is_withdrawn=False)
    has_another_try = house.exclude(status=Version.Status.REJECTED).values("entrant")
    free = shutil.disk_usage(settings.SITE_FOLDER.path).free
    joined = Count(
        "community__members",
        filter=Q(community__members__account__isnull=False, community__members__is_dropped=False),
    )
    if runner := RunnerStatus.objects.first():
        runner.trouble, runner.activity, runner.stall, runner.jobs = map_texts(
            [runner.trouble, runner.activity, runner.stall, runner.jobs], partial(with_names, None)
        )
    context = {
        "runner": runner,
        "is_up": live_runner() is not None,
        "uploads": views.paged(request, waiting, 20),
        "matches": MatchRequest.objects.filter(finished_at=None).count(),
        "retries": RetryRequest.objects.filter(finished_at=None).count(),
        "broken_house_bots": house.exclude(entrant__in=has_another_try)[:10],
        "free": free,
        "is_disk_low": room_left() < site_limits().upload_size,
        "competitions": Competition.objects.annotate(joined=joined).order_by("-id"),
    }
    return render(request, "runner/status.html", context)


SITE = [
    path("health", health, name="health"),
    path("organise/", status, name="status"),
]
