"""Makes every request that changes something act once, and stops one that comes from an outdated page.

Each such request runs in one transaction, which also writes its receipt. So a refusal undoes all of it, and
neither a second request at the same moment nor a restart can come between the act and the receipt.

`{% csrf_token %}` gives each form its page's stamp: a random word, and the number of the newest receipt when
the page was made. The same fields with the same word are a repeat, and get the first answer again. A form is
outdated if it overwrites or deletes something, and a newer receipt has its subject. A subject is the form's
address, among the staff or within one team, unless the view says otherwise with `about`.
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
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.template.response import SimpleTemplateResponse
from django.utils import timezone

from diam_arena.site.accounts.models import Account
from diam_arena.site.accounts.rules import account_with_token
from diam_arena.site.accounts.sessions import SessionStore
from diam_arena.site.action_log import OrganiserAction
from diam_arena.site.middleware import Handler, as_refusal, came_from, refused, wants_json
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
_STAMP = re.compile(r"([\w-]{16,64})\.([0-9]{1,15})")
# A slow view holds no lock on the database, so its repeat waits here.
_TURNS = [threading.Lock() for _ in range(64)]


@dataclass
class Sending:
    """What is known of a request's page, sender and subject."""

    word: str = field(default_factory=lambda: secrets.token_urlsafe(18))
    seen: int = 0
    """The number of the newest receipt when the page was made."""
    circle: str = ""
    """Who shares the address as a subject. By default the sender has it alone."""
    subject: tuple[object, ...] = ()
    is_safe_by_state: bool = False

    @property
    def stamp(self) -> str:
        return f"{self.word}.{self.seen}"


def sending(request: HttpRequest) -> Sending:
    return cast(Sending, vars(request).setdefault("sending", Sending()))


def about(request: HttpRequest, *subject: object) -> None:
    """Name what a request changes, like `"settings", slug`. Call it before anything is written.

    Any write is then refused to a form whose page is older than another request about the same.
    """
    sending(request).subject = subject


def safe_by_state(view: V) -> V:
    """Mark a view that sees for itself when its work is done already, or its page is outdated."""

    @wraps(view)
    def marked(request: HttpRequest, *given: Any, **parts: Any) -> Any:
        sending(request).is_safe_by_state = True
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
            sending(request).seen = latest_receipt()
        return self._handle(request)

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
        sending(request).word, sending(request).seen = stamp[1], int(stamp[2])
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


class _Act:
    """One request that may change something."""

    account: Account | None
    secret: str
    """What makes a second request the same one. It is never stored."""
    lasting: timedelta

    def __init__(self, request: HttpRequest) -> None:
        self.request, self.sending = request, sending(request)
        self.receipt = Receipt(page=digest(self.sending.word))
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
            if earlier and (again := self.repeated(earlier)):
                return again
            logged = OrganiserAction.objects.order_by("-id").values_list("id", flat=True).first() or 0
            session = self.request.session.session_key
            with nullcontext() if is_slow else connection.execute_wrapper(self._watch):
                response = view()
                if isinstance(response, SimpleTemplateResponse):
                    response = response.render()
            if is_slow:
                self._has_written = self.request.session.session_key != session
            elif response.status_code >= 400:
                transaction.set_rollback(True)
            if self._has_written and response.status_code < 400:
                receipt.action = OrganiserAction.objects.filter(id__gt=logged, account=self.account).last()
                self._keep(response, session)
            return response

    def _subject(self) -> str:
        circle = self.sending.circle or (self.account and self.account.id)
        return digest(*self.sending.subject or (self.request.path, circle))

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

    def _since(self, earlier: Receipt) -> QuerySet[Receipt]:
        return Receipt.objects.filter(id__gt=earlier.id)


class _FormAct(_Act):
    lasting = PAGE_KEPT_FOR

    def __init__(self, request: HttpRequest) -> None:
        has_stamp = _take_stamp(request)
        super().__init__(request)
        self.account = request.user if isinstance(request.user, Account) else None
        self._word, self._seen, self._is_checked = self.sending.word, self.sending.seen, not has_stamp
        browser = request.COOKIES.get(settings.SESSION_COOKIE_NAME)
        self.secret = repr((self._word, browser, _content(request)))

    def repeated(self, earlier: Receipt) -> HttpResponseBase:
        answer = earlier.opened(self.secret)
        others = self._since(earlier).filter(subject=earlier.subject)
        if answer is None or (self.account and others.exists()):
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
            self.sending.word, self.sending.seen = Sending().word, self.receipt.id
        is_guarded = (overwrites or self.sending.subject) and not self.sending.is_safe_by_state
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
        return timedelta(0) if self.sending.is_safe_by_state else KEYLESS_WITHIN

    def repeated(self, earlier: Receipt) -> HttpResponseBase | None:
        answer = earlier.opened(self.secret)
        if self._key and (answer is None or earlier.content != self.receipt.content):
            raise Conflict(
                f"That Idempotency-Key was used at {timezone.localtime(earlier.at):%Y-%m-%d %H:%M} UTC.",
                "Give each new request a key of its own.",
            )
        # Without a key, whoever has done something else meanwhile has changed their mind, and means it.
        meanwhile = self._since(earlier).filter(Q(account=self.account) | Q(subject=earlier.subject))
        if answer is None or (not self._key and meanwhile.exists()):
            return None
        answer.response["Idempotent-Replayed"] = "true"
        return answer.response


def _outdated(request: HttpRequest, newer: list[Receipt]) -> HttpResponse:
    if wants_json(request):
        cause = "This was changed after your page was made, so nothing was done."
        return refused(request, Conflict(cause, "Reload the page, and try again."))
    typed = [
        (name, text)
        for name, text in typed_fields(request)
        if text and name not in ("confirmed", "file_data")
    ]
    context = {"newer": newer, "typed": typed, "back": came_from(request) or "/"}
    return render(request, "site/outdated.html", context, status=409)
