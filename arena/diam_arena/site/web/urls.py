"""Every address. tests/site/web/routes.py lists each, with what each kind of visitor gets there."""

from django.urls import path

from diam_arena.site.web import errors
from diam_arena.site.web.api import api
from diam_arena.site.web.pages import home

urlpatterns = [
    path("health", home.health, name="health"),
    path("api/v1/", api.urls),
]

handler400 = errors.bad_request
handler404 = errors.not_found
handler500 = errors.server_error
