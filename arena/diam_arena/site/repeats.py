"""Makes every request that changes something act once, and stops one that comes from an outdated page.

Each such request runs in one transaction, which also writes its receipt. So a refusal undoes all of it, and
neither a second request at the same moment nor a restart can come between the act and the receipt.

`{% csrf_token %}` gives each form its page's stamp: a random word, and the number of the newest receipt when
the page was made. The same fields with the same word are a repeat, and get the first answer again. A form is
outdated if it overwrites or deletes something, and a newer receipt has its subject. A subject is the form's
address, among the staff or within one team, unless the view says otherwise with `about`.

A repeat gets the first answer only while that answer is still true. After that a form is told that it was
sent already, and a request of the API that has no key acts again.
"""

import re
import secrets
import threading
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from datetime import timedelta
from functools import wraps
from hashlib import sha256
from typing import Any, TypeVar, cast

from django.conf import settings
from django.contrib import messages
from django.db import connection, transaction
from django.db.models import Q
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.template.response import SimpleTemplateResponse
from django.utils import timezone

from diam_arena.site.accounts.models import Account
from diam_arena.site.accounts.rules import account_with_token
from diam_arena.site.accounts.sessions import SessionStore
from diam_arena.site.action_log import OrganiserAction
from diam_arena.site.limits import limit_hourly
from diam_arena.site.middleware import Handler, as_refusal, came_from, only_for_forms, refused, wants_json
from diam_arena.site.questions import Question, asked, typed_fields
from diam_arena.site.receipts import (
    PAGE_KEPT_FOR,
    Answer,
    Receipt,
    digest,
    forget_old_receipts,
    latest_receipt,
)
from diam_arena.site.refusals import Conflict

V = TypeVar("V", bound=Callable[..., Any])
KEY_KEPT_FOR = timedelta(days=1)
KEYLESS_WITHIN = timedelta(minutes=2)
"""How soon the same request of the API, with no key, must follow to count as a repeat."""
DOUBLE_CLICK = timedelta(seconds=10)
"""For how long a form's answer is taken to be true although others have changed other things."""
CHANGES_AN_HOUR, STAFF_CHANGES_AN_HOUR = 1000, 10_000
_NOT_TYPED = ("confirmed", "file_data", "shown_entrant")
_STAMP = re.compile(r"([\w-]{16,64})\.([0-9]{1,15})")
# A slow view holds no lock on the database, so its repeat waits here.
_TURNS = [threading.Lock() for _ in range(64)]


@dataclass
class Stamp:
    """What marks a request: the page that it came from, and what it is about."""

    word: str = field(default_factory=lambda: secrets.token_urlsafe(18))
    seen: int = 0
    """The number of the newest receipt when the page was made."""
    shared_by: str = ""
    """Who shares the address as a subject. By default the sender has it alone."""
    subject: tuple[object, ...] = ()
    labels: dict[str, str] | None = None
    is_safe_by_state: bool = False
    read_state: Callable[[], object] | None = None
    state_before: str = ""

    @property
    def text(self) -> str:
        return f"{self.word}.{self.seen}"


def stamp_of(request: HttpRequest) -> Stamp:
    return cast(Stamp, vars(request).setdefault("stamp", Stamp()))


def about(request: HttpRequest, *subject: object, form: BaseForm | None = None) -> None:
    """Name what a request changes, like `"settings", slug`. Call it before anything is written.

    Any write is then refused to a form whose page is older than another request about the same. The page
    that says so lists what was typed, or with a `form` only the fields that differ, under their labels.
    """
    stamp_of(request).subject = subject
    if form:
        stamp_of(request).labels = {name: str(form[name].label) for name in form.changed_data}


def acts_on(request: HttpRequest, read_state: Callable[[], object]) -> None:
    """Say how to read all that a request of the API acts on. Call it before anything is written.

    The same request without a key is then a repeat only if it finds the state that the first one left. So
    what the runner or the clock changes counts too, and what happens elsewhere on the site does not.
    """
    stamp_of(request).read_state, stamp_of(request).state_before = read_state, digest(read_state())


def limit_subject(request: HttpRequest, most: int, what: str) -> None:
    """Raise TooOften if `most` requests of the last hour were `about` the same as this one."""
    limit_hourly(Receipt.objects.filter(subject=digest(*stamp_of(request).subject)), "at", most, what)


def safe_by_state(view: V) -> V:
    """Mark a view that sees for itself when its work is done already, or its page is outdated."""

    @wraps(view)
    def marked(request: HttpRequest, *given: Any, **parts: Any) -> Any:
        stamp_of(request).is_safe_by_state = True
        return view(request, *given, **parts)

    return cast(V, marked)


def slow(view: V) -> V:
    """Mark a page that hashes a password or waits for another host, and so must not lock the database.

    It makes its own transactions, and its page is never outdated. It has acted if the session changed.
    """
    vars(view)["is_slow"] = True
    return view


class _OutdatedError(Exception):
    """Not a Refusal, so that no view takes it for a fault in a field."""

    def __init__(self, newer: list[Receipt]) -> None:
        self.newer = newer


class ActOnce:
    """The middleware. It comes last, since it calls the view."""

    def __init__(self, handle: Handler) -> None:
        self._handle = handle

    def __call__(self, request: HttpRequest) -> HttpResponse:
        # This is read before the page's data, so that no change can fall between them unnoticed.
        if settings.SESSION_COOKIE_NAME in request.COOKIES:
            stamp_of(request).seen = latest_receipt()
        response = self._handle(request)
        if response.status_code == 405 and request.method == "GET" and not wants_json(request):
            response.content = only_for_forms(request).content
        return response

    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], given: Any, parts: Any
    ) -> HttpResponseBase | None:
        if request.method in ("GET", "HEAD", "OPTIONS"):
            return None
        try:
            act = _ApiAct(request) if request.path.startswith("/api/") else _FormAct(request)
            # The API refuses a stranger, and a visitor's move has a revision of its own.
            if act.account is None and (isinstance(act, _ApiAct) or "stamp" not in request.POST):
                return None
            return act.once(lambda: view(request, *given, **parts), is_slow=hasattr(view, "is_slow"))
        except Question as question:
            # What the view wrote is undone, so the question's page is as old as the form's.
            _take_stamp(request)
            return asked(request, question)
        except _OutdatedError as error:
            return _outdated(request, error.newer)
        except Exception as error:
            if refusal := as_refusal(error):
                return refused(request, refusal)
            raise


def _take_stamp(request: HttpRequest) -> bool:
    """Let any page that answers a form keep that form's stamp, and return whether it had one."""
    if stamp := _STAMP.fullmatch(request.POST.get("stamp", "")):
        stamp_of(request).word, stamp_of(request).seen = stamp[1], int(stamp[2])
    return bool(stamp)


def _content(request: HttpRequest) -> str:
    """Return the digest of what a request asks, without what differs each time that it is sent.

    It may be of a password, and is quick to guess from. So it is stored only mixed with a sender's secret.
    """
    if request.method != "POST" or request.content_type not in (
        "multipart/form-data",
        "application/x-www-form-urlencoded",
    ):
        return digest(request.method, request.get_full_path(), sha256(request.body).digest())
    # A program may send JSON under a form's type, and its route then needs the body unread.
    if request.content_type != "multipart/form-data":
        request.body  # noqa: B018
    files = []
    for name in request.FILES:
        file: Any = request.FILES[name]
        files.append((name, file.name, sha256(file.read()).digest()))
        file.seek(0)
    return digest(request.get_full_path(), typed_fields(request), files)


def _limit_changes(account: Account) -> None:
    is_staff = account.is_organiser or account.memberships.staff().exists()
    most = STAFF_CHANGES_AN_HOUR if is_staff else CHANGES_AN_HOUR
    limit_hourly(Receipt.objects.filter(account=account), "at", most, "changes")


class _Act:
    """One request that may change something."""

    account: Account | None
    secret: str
    """What makes a second request the same one. It is never stored."""
    lasting: timedelta

    def __init__(self, request: HttpRequest) -> None:
        self.request, self.stamp = request, stamp_of(request)
        self.receipt = Receipt(page=digest(self.stamp.word))
        self._has_written = False

    def repeated(self, earlier: Receipt) -> HttpResponseBase | None:
        """Return the answer to a request that has the key of an earlier one, or None if it is to act."""
        raise NotImplementedError

    def once(self, view: Callable[[], HttpResponseBase], *, is_slow: bool) -> HttpResponseBase:
        receipt = self.receipt
        receipt.key, receipt.account = digest(self.secret), self.account
        turn = _TURNS[hash(receipt.key) % len(_TURNS)] if is_slow else transaction.atomic()
        with turn:
            earlier = Receipt.objects.filter(key=receipt.key).order_by("id").last()
            again = earlier and self.repeated(earlier)
            if earlier and again and not earlier.state:
                return again
            # Nobody is kept from signing out, or from changing a password.
            if self.account and not is_slow:
                _limit_changes(self.account)
            logged = OrganiserAction.objects.order_by("-id").values_list("id", flat=True).first() or 0
            session = self.request.session.session_key
            with nullcontext() if is_slow else connection.execute_wrapper(self._watch):
                response = view()
                if isinstance(response, SimpleTemplateResponse):
                    response = response.render()
            if earlier and again and earlier.state == self.stamp.state_before:
                transaction.set_rollback(True)
                return again
            if is_slow:
                self._has_written = self.request.session.session_key != session
            elif response.status_code >= 400:
                transaction.set_rollback(True)
            if self._has_written and response.status_code < 400:
                receipt.action = OrganiserAction.objects.filter(id__gt=logged, account=self.account).last()
                self._keep(response, session)
            return response

    def _subject(self) -> str:
        owner = self.stamp.shared_by or (self.account and self.account.id)
        return digest(*self.stamp.subject or (self.request.path, owner))

    def _watch(self, execute: Callable[..., Any], sql: str, *more: Any) -> Any:
        """Run a statement of the view's, and stop the view if that is a write from an outdated page.

        By then the view has checked who asks, so a conflict tells a stranger nothing.
        """
        verb = sql.lstrip()[:6].upper()
        if verb == "INSERT":
            self._writing(overwrites=False)
        before = connection.connection.total_changes
        result = execute(sql, *more)
        if verb in ("UPDATE", "DELETE") and connection.connection.total_changes > before:
            self._writing(overwrites=True)
        return result

    def _writing(self, *, overwrites: bool) -> None:
        self._has_written = True

    def _keep(self, response: HttpResponseBase, session_before: str | None) -> None:
        request, notes = self.request, []
        if response.status_code == 302:
            waiting: Any = messages.get_messages(request)
            notes = [(note.level, str(note)) for note in waiting]
            waiting.used = False
        session = request.session.session_key
        if begun := session if session != session_before else None:
            request.session.save()
        self.receipt.subject = self._subject()
        if not response.streaming:
            self.receipt.seal(self.secret, Answer(response, notes, begun), self.lasting)
        with transaction.atomic():
            forget_old_receipts()
            self.receipt.save()

    def _has_changed_since(self, earlier: Receipt, *, counts_all: bool) -> bool:
        """Whether the sender has changed anything since a receipt, or anyone has changed its subject.

        With `counts_all`, any change by anyone counts.
        """
        newer = Receipt.objects.filter(id__gt=earlier.id)
        same = Q(subject=earlier.subject) if earlier.subject else Q()
        return (newer if counts_all else newer.filter(Q(account=self.account) | same)).exists()


class _FormAct(_Act):
    lasting = PAGE_KEPT_FOR

    def __init__(self, request: HttpRequest) -> None:
        has_stamp = _take_stamp(request)
        vars(request)["page_before"] = request.POST.get("page_before")
        super().__init__(request)
        self.account = request.user if isinstance(request.user, Account) else None
        self._word, self._seen, self._is_checked = self.stamp.word, self.stamp.seen, not has_stamp
        browser = request.COOKIES.get(settings.SESSION_COOKIE_NAME)
        self.secret = repr((self._word, browser, _content(request)))

    def repeated(self, earlier: Receipt) -> HttpResponseBase:
        answer = earlier.opened(self.secret)
        is_late = timezone.now() - earlier.at > DOUBLE_CLICK
        if answer is None or (self.account and self._has_changed_since(earlier, counts_all=is_late)):
            raise Conflict(
                "You had sent that form already, so nothing more was done.",
                "To do the same again, send it from a fresh page.",
            )
        waiting: Any = messages.get_messages(self.request)
        shown = [str(note) for note in waiting]
        waiting.used = False
        for level, text in answer.notes:
            if text not in shown:
                messages.add_message(self.request, level, text)
        if answer.session and (session := SessionStore(answer.session)).exists(answer.session):
            self.request.session, session.modified = session, True
        return answer.response

    def _writing(self, *, overwrites: bool) -> None:
        if not self._has_written:
            self._has_written = True
            # A page that the view makes from here on shows this change, and is a new one.
            self.receipt.save()
            self.stamp.word, self.stamp.seen = Stamp().word, self.receipt.id
        is_guarded = (overwrites or self.stamp.subject) and not self.stamp.is_safe_by_state
        if self._is_checked or not is_guarded or self.account is None:
            return
        self._is_checked = True
        newer = Receipt.objects.filter(subject=self._subject(), id__gt=self._seen)
        if found := list(newer.exclude(page=self.receipt.page).order_by("-id")[:5]):
            raise _OutdatedError(found)


class _ApiAct(_Act):
    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request)
        token = request.headers.get("Authorization", "").partition(" ")[2].strip()
        self.account = account_with_token(token)
        # A stranger's request is refused before its body is read.
        self.receipt.content = digest(token, _content(request)) if self.account else ""
        self._key = request.headers.get("Idempotency-Key", "")
        self.secret = repr((token, self._key or self.receipt.content))

    @property
    def lasting(self) -> timedelta:  # type: ignore[override]
        if self._key:
            return KEY_KEPT_FOR
        return timedelta(0) if self.stamp.is_safe_by_state else KEYLESS_WITHIN

    def repeated(self, earlier: Receipt) -> HttpResponseBase | None:
        answer = earlier.opened(self.secret)
        if self._key and (answer is None or earlier.content != self.receipt.content):
            raise Conflict(
                f"That Idempotency-Key was used at {timezone.localtime(earlier.at):%Y-%m-%d %H:%M} UTC.",
                "Give each new request a key of its own.",
            )
        is_unknown = not earlier.subject and not earlier.state
        if answer is None or (not self._key and self._has_changed_since(earlier, counts_all=is_unknown)):
            return None
        answer.response["Idempotent-Replayed"] = "true"
        return answer.response

    def _subject(self) -> str:
        return digest(*self.stamp.subject) if self.stamp.subject else ""

    def _keep(self, response: HttpResponseBase, session_before: str | None) -> None:
        if self.stamp.read_state and not self._key:
            self.receipt.state = digest(self.stamp.read_state())
        super()._keep(response, session_before)


def _outdated(request: HttpRequest, newer: list[Receipt]) -> HttpResponse:
    if wants_json(request):
        cause = "This was changed after your page was made, so nothing was done."
        return refused(request, Conflict(cause, "Reload the page, and try again."))
    fields, labels = typed_fields(request), stamp_of(request).labels
    if labels is None:
        labels = {name: name.replace("_", " ") for name, _ in fields if name not in _NOT_TYPED}
    typed = [(labels[name], text) for name, text in fields if text and name in labels]
    context = {"newer": newer, "typed": typed, "back": came_from(request) or "/"}
    return render(request, "site/outdated.html", context, status=409)
