from django.http import HttpRequest, HttpResponse, JsonResponse

from diam_arena.site.services.health import live_runner


def health(request: HttpRequest) -> HttpResponse:
    if runner := live_runner():
        return JsonResponse({"status": "paused" if runner.trouble else "ok"})
    response = JsonResponse({"status": "the runner is not up"}, status=503)
    # Django would log each as an error, and a monitor asks often while the runner starts.
    response._has_been_logged = True  # type: ignore[attr-defined]
    return response
