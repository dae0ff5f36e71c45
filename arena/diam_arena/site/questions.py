"""Asking before a loss. A view says what would be lost, and one page asks and sends the form again."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from diam_arena.site.middleware import came_from, refused, wants_json
from diam_arena.site.receipts import digest
from diam_arena.site.refusals import Conflict, Refusal


@dataclass
class Question(Exception):
    text: str
    losses: Sequence[str]
    button: str

    @property
    def proof(self) -> str:
        """What the page sends to show that it listed these very losses."""
        return digest(self.text, *self.losses)[:16]


def confirm(request: HttpRequest, question: str, losses: Sequence[str], button: str) -> None:
    """Return if there are no `losses`, or the visitor has agreed to them. Otherwise end the view, and ask.

    Each loss is a sentence. Whatever the view has written to the database is undone until they agree.
    """
    asking = Question(question, losses, button)
    agreed = {*request.POST.getlist("confirmed"), request.GET.get("confirmed")}
    if losses and not agreed & {asking.proof, "yes"}:
        raise asking


def typed_fields(request: HttpRequest) -> list[tuple[str, str]]:
    """Return a form's fields, without those that `{% csrf_token %}` makes anew for each page."""
    return [
        (name, value)
        for name, values in request.POST.lists()
        if name not in ("csrfmiddlewaretoken", "stamp", "page_before")
        for value in values
    ]


def asked(request: HttpRequest, question: Question) -> HttpResponse:
    if wants_json(request):
        cause = " ".join(("Nothing was done yet.", *question.losses))
        return refused(request, Conflict(cause, "To go ahead, send it again with ?confirmed=yes."))
    fields = [*typed_fields(request), ("confirmed", question.proof)]
    # A browser cannot be made to choose a file again, so the page carries it.
    if "file" in request.FILES:
        name, data = sent_file(request)
        fields += [("file_name", name), ("file_data", base64.urlsafe_b64encode(data).decode())]
    context = {"question": question, "fields": fields, "back": came_from(request) or "/"}
    return render(request, "site/question.html", context)


def sent_file(request: HttpRequest) -> tuple[str, bytes]:
    """Return the name and the bytes of the file that a form sent, or that a question carried."""
    if (file := request.FILES.get("file")) is not None:
        file.seek(0)
        return file.name or "", file.read()
    try:
        return request.POST.get("file_name", ""), base64.urlsafe_b64decode(str(request.POST["file_data"]))
    except (KeyError, ValueError):
        raise Refusal("Choose a file first.") from None
