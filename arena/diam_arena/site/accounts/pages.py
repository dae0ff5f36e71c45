"""A person's own account, one-time links, and the organisers' list of accounts and their log."""

from allauth.account import views as passwords
from allauth.socialaccount import views as providers
from allauth.socialaccount.providers.openid_connect import views as openid
from django.contrib.auth import login
from django.core.paginator import Page
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import include, path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from diam_arena.site import access, repeats, views
from diam_arena.site.accounts import identities, rules
from diam_arena.site.accounts.forms import PasswordForm
from diam_arena.site.accounts.guessing import remember_browser
from diam_arena.site.accounts.names import folded
from diam_arena.site.accounts.sign_in import FirstSignIn
from diam_arena.site.action_log import OrganiserAction
from diam_arena.site.people.entrants import with_people
from diam_arena.site.refusals import Missing, Refusal, required


@views.form_page
@never_cache
def account(request: HttpRequest) -> HttpResponse:
    me = access.signed_in(views.account_of(request))
    visible = access.visible_competitions(me)
    context = {
        "new_token": rules.add_token(me, request.POST.get("label", "")) if request.method == "POST" else "",
        "tokens": me.tokens.order_by("-id"),
        "identities": [
            (each, identities.address_of(each), bool(identities.vouched_address(each)))
            for each in identities.identities_of(me)
        ],
        "memberships": [
            (competition, member.entrant_in(competition))
            for member in me.memberships.present().order_by("-id")
            for competition in visible.filter(community=member.community_id).order_by("-id")
        ],
        "hidden_uploads": me.uploads.exclude(entrant__competition__in=visible).order_by("-id"),
        "address": views.site_address(request),
    }
    return render(request, "accounts/account.html", context)


@require_POST
def revoke(request: HttpRequest, number: int) -> HttpResponse:
    tokens = access.signed_in(views.account_of(request)).tokens.all()
    token = required(tokens, Missing("token of yours", "It may have been revoked already."), id=number)
    losses = [f"{token.label or 'Whatever uses it'} will stop working, until you give it a new token."]
    views.confirm(request, "Revoke this token?", losses, "Revoke it")
    token.delete()
    return views.done(request, "That token no longer works.", "account")


@require_POST
def unlink(request: HttpRequest, number: int) -> HttpResponse:
    identities.remove_identity(access.signed_in(views.account_of(request)), number)
    return views.done(request, "That link is removed, and no longer signs in to this account.", "account")


@repeats.slow
@views.form_page
@never_cache
def welcome(request: HttpRequest, secret: str) -> HttpResponse:
    owner = rules.live_link(secret).account
    form = PasswordForm(request.POST or None, initial={"username": owner and owner.username}, label_suffix="")
    form.fields["username"].disabled = owner is not None
    if form.is_valid():
        try:
            me = rules.use_link(secret, form.cleaned_data["password1"], form.cleaned_data["username"])
        except Refusal as refusal:
            form.add_error("username", str(refusal))
        else:
            login(request, me)
            return remember_browser(
                views.done(request, "Your password is set.", "home" if owner else "status"), me
            )
    return render(request, "accounts/welcome.html", {"form": form, "owner": owner})


@require_safe
@views.for_organisers
def list_accounts(request: HttpRequest) -> HttpResponse:
    word, everyone = (
        folded(views.searched(request)),
        rules.real_accounts().order_by("-is_organiser", "username"),
    )
    found = [each for each in everyone if word in folded(each.username)] if word else everyone
    return render(request, "accounts/accounts.html", {"page": views.paged(request, found)})


@require_POST
@views.for_organisers
def change_account(request: HttpRequest, number: int) -> HttpResponse:
    account = rules.account_numbered(number)
    text = rules.change_account(views.organiser_of(request), account, request.POST.get("change", ""))
    if request.POST["change"] == "promote":
        losses = ["An organiser can read everyone's code and grades, and change everything."]
        views.confirm(request, f"Make {account.username} an organiser?", losses, "Make an organiser")
    return views.done(request, f"You {text}.", "accounts")


@require_POST
@never_cache
@views.for_organisers
def reset_link(request: HttpRequest, number: int) -> HttpResponse:
    repeats.about(request, "reset link", number)
    account = rules.account_numbered(number)
    link = views.site_address(request) + rules.issue_reset_link(views.organiser_of(request), account)
    return render(
        request, "accounts/reset_link.html", {"owner": account, "link": link, "days": rules.LINK_LIFE.days}
    )


@require_safe
@views.for_organisers
def action_log(request: HttpRequest) -> HttpResponse:
    return render(
        request, "accounts/action_log.html", {"page": log_page(request, OrganiserAction.objects.all())}
    )


def log_page(request: HttpRequest, actions: QuerySet[OrganiserAction]) -> Page[OrganiserAction]:
    """Return a page of the log, the newest first, with names in place of keys."""
    page = views.paged(request, actions.select_related("account", "competition").order_by("-id"))
    for action in page:
        action.text = with_people(action.text)
    return page


# Of allauth's pages, only those that need no mail.
_SIGN_IN = [
    path("login/", repeats.slow(passwords.login), name="account_login"),
    path("logout/", repeats.slow(passwords.logout), name="account_logout"),
    path("signup/", repeats.slow(passwords.signup), name="account_signup"),
    path("inactive/", passwords.account_inactive, name="account_inactive"),
    path("password/change/", repeats.slow(passwords.password_change), name="account_change_password"),
    path("password/set/", repeats.slow(passwords.password_set), name="account_set_password"),
    path("oidc/signup/", repeats.slow(FirstSignIn.as_view()), name="socialaccount_signup"),
    path("oidc/cancelled/", providers.login_cancelled, name="socialaccount_login_cancelled"),
    path("oidc/<provider_id>/login/", repeats.slow(openid.login), name="openid_connect_login"),
    path("oidc/<provider_id>/login/callback/", repeats.slow(openid.callback), name="openid_connect_callback"),
]

SITE = [
    path("accounts/", include(_SIGN_IN)),
    path("account", account, name="account"),
    path("account/tokens/<int:number>/revoke", revoke, name="revoke"),
    path("account/links/<int:number>/remove", unlink, name="unlink"),
    path("welcome/<slug:secret>", welcome, name="welcome"),
    path("organise/log", action_log, name="action_log"),
    path("organise/accounts", list_accounts, name="accounts"),
    path("organise/accounts/<int:number>", change_account, name="change_account"),
    path("organise/accounts/<int:number>/reset", reset_link, name="reset_link"),
]
