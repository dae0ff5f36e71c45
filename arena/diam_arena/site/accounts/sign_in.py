"""Signing in and up, by password or through an OpenID provider, in the form that allauth asks for."""

from typing import Any
from unicodedata import normalize

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.forms import BaseSignupForm
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter, get_adapter
from allauth.socialaccount.models import SocialAccount, SocialLogin
from allauth.socialaccount.views import SignupView
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import urlencode

from diam_arena.site.accounts import identities
from diam_arena.site.accounts.guessing import guesser, may_try, note_wrong_password, remember_browser
from diam_arena.site.accounts.models import Account
from diam_arena.site.accounts.names import is_address
from diam_arena.site.accounts.rules import free_username
from diam_arena.site.people.rules import claim_by_address, invitation_for
from diam_arena.site.refusals import Conflict, Refusal
from diam_arena.site.settings import OPENID
from diam_arena.site.views import account_of

INVITED = "invited"
"""Where a session keeps the code of the invitation that it has opened."""


class Accounts(DefaultAccountAdapter):  # type: ignore[misc]
    error_messages = DefaultAccountAdapter.error_messages | {
        "too_many_login_attempts": (
            "Too many wrong passwords. Wait five minutes, or use a browser that has signed in before."
        ),
        "username_password_mismatch": "That name or password is wrong.",
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        if settings.SITE_CONFIG.sign_up == "open":
            return True
        try:
            return invitation_for(None, str(request.session.get(INVITED))).entrant is None
        except Refusal:
            return False

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: str) -> str:
        return guesser(request, credentials.get("username", ""))

    def pre_authenticate(self, request: HttpRequest, **credentials: str) -> None:
        if not may_try(request, credentials["username"]):
            raise self.validation_error("too_many_login_attempts")
        super().pre_authenticate(request, **credentials)

    def authentication_failed(self, request: HttpRequest, **credentials: str) -> None:
        note_wrong_password(request, credentials["username"])

    def authenticate(self, request: HttpRequest, **credentials: str) -> Any:
        """Read a name as it was read at signing up."""
        credentials["username"] = normalize("NFKC", credentials.get("username", ""))
        return super().authenticate(request, **credentials)

    def post_login(self, request: HttpRequest, user: Account, **more: Any) -> Any:
        return remember_browser(super().post_login(request, user, **more), user)

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("account")

    def clean_username(self, username: str, shallow: bool = False) -> Any:
        try:
            return super().clean_username(free_username(username), shallow)
        except Refusal as refusal:
            raise ValidationError(str(refusal)) from None

    def set_password(self, user: Account, password: str) -> None:
        super().set_password(user, password)
        user.links.all().delete()
        messages.success(self.request, "Your password is changed. Any other browser is signed out.")

    def send_mail(self, *_: object, **__: object) -> None:
        """Send nothing, since the site has no mail server."""

    def add_message(self, *_: object, **__: object) -> None:
        """Say nothing, since the masthead already shows who is signed in."""


class OpenIdAccounts(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest, sociallogin: SocialLogin) -> bool:
        """Let everyone whom the provider accepts have an account."""
        return True

    def populate_user(self, request: HttpRequest, sociallogin: SocialLogin, data: dict[str, Any]) -> Any:
        """Suggest a name. allauth gets no address, since it would take two alike for a conflict."""
        name = str(data.get("username") or "")
        sociallogin.user.username = "" if is_address(name) else name
        sociallogin.email_addresses = []
        sociallogin.account.uid = identities.stored_id(sociallogin.account)
        return sociallogin.user

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        owner = sociallogin.user if sociallogin.is_existing else None
        if sociallogin.state.get("process") == "connect" and (me := account_of(request)):
            if owner not in (None, me):
                raise Conflict(
                    f"That {sociallogin.provider.name} sign-in belongs to the account {owner}.",
                    "To move it, sign in there, set a password and remove the link on the account's page.",
                )
            messages.success(request, f"You can now sign in with {sociallogin.provider.name}.")
            owner = me
        if owner:
            _join_rosters(request, owner, sociallogin)

    def get_connect_redirect_url(self, request: HttpRequest, socialaccount: SocialAccount) -> str:
        return reverse("account")


def _join_rosters(request: HttpRequest, account: Account, sociallogin: SocialLogin) -> None:
    if address := identities.vouched_address(sociallogin.account):
        for community in claim_by_address(account, address):
            messages.warning(
                request,
                f"Another account has your place on the roster of {community.home.title}. "
                "If it is yours, sign in to that one. If not, tell an organiser.",
            )
    elif not account.memberships.exists():
        messages.warning(
            request,
            f"{sociallogin.provider.name} did not confirm your address. "
            "If you are on a roster, ask an organiser for your link, and open that.",
        )


class _NameForm(BaseSignupForm):  # type: ignore[misc]
    """The form that asks a newcomer only for a name. allauth's own insists on a field for an address."""

    def __init__(self, sociallogin: SocialLogin, **more: Any) -> None:
        super().__init__(**more | {"initial": {"username": sociallogin.user.username}})
        self._sociallogin = sociallogin

    def save(self, request: HttpRequest) -> Any:
        account = get_adapter().save_user(request, self._sociallogin, self)
        _join_rosters(request, account, self._sociallogin)
        return account


class FirstSignIn(SignupView):  # type: ignore[misc]
    """Asks a newcomer for a name, or for the account that they have already."""

    form_class = _NameForm

    def get_context_data(self, **more: Any) -> Any:
        after = self.sociallogin.get_redirect_url(self.request) or reverse("account")
        query = urlencode({"process": "connect", "next": after})
        return super().get_context_data(
            linking=f"{reverse('openid_connect_login', args=[OPENID])}?{query}",
            is_known=identities.vouched_address(self.sociallogin.account) in identities.address_holders(),
            **more,
        )

    @transaction.atomic
    def post(self, request: HttpRequest, *parts: Any, **named: Any) -> Any:
        if SocialAccount.objects.filter(uid=self.sociallogin.account.uid).exists():
            messages.warning(request, "You have an account already. Sign in to it.")
            return redirect("account_login")
        return super().post(request, *parts, **named)

    def get_authenticated_redirect_url(self) -> str:
        return reverse("account")
