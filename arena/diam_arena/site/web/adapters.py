"""The site's rules for accounts, in the form that allauth asks for."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.conf import settings
from django.core.exceptions import ValidationError
from django.http import HttpRequest

from diam_arena.site.models import Account
from diam_arena.site.services.members import invitation_for
from diam_arena.site.services.names import checked_username, folded
from diam_arena.site.services.refusals import Refusal

INVITED = "invited"
"""Where a session keeps the code of the invitation that it has opened."""


class Accounts(DefaultAccountAdapter):  # type: ignore[misc]
    error_messages = DefaultAccountAdapter.error_messages | {
        "too_many_login_attempts": "Too many wrong passwords. Wait five minutes, and try again.",
        "username_password_mismatch": "That name or password is wrong.",
        "username_taken": "That name is taken. Choose another.",
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        if settings.SITE_CONFIG.sign_up == "open":
            return True
        try:
            return invitation_for(None, str(request.session.get(INVITED))).entrant is None
        except Refusal:
            return False

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: str) -> str:
        """allauth's has the Host header in it, whose port the visitor chooses."""
        return folded(credentials.get("username", ""))

    def clean_username(self, username: str, shallow: bool = False) -> Any:
        try:
            return super().clean_username(checked_username(username), shallow)
        except Refusal as refusal:
            raise ValidationError(str(refusal)) from None

    def set_password(self, user: Account, password: str) -> None:
        super().set_password(user, password)
        user.links.all().delete()

    def send_mail(self, *_: object, **__: object) -> None:
        """The site has no mail server."""

    def add_message(self, *_: object, **__: object) -> None:
        """The masthead already shows who is signed in."""
