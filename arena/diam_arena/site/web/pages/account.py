"""A person's own account, and the links that let them in. Signing in and up are allauth's."""

from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from diam_arena.site.services import access, accounts, identities, members, tokens
from diam_arena.site.services.refusals import Missing, Refusal
from diam_arena.site.web.adapters import INVITED
from diam_arena.site.web.forms import PasswordForm
from diam_arena.site.web.views import account_of, done, form_page, site_address


@form_page
@never_cache
def account(request: HttpRequest) -> HttpResponse:
    me = access.signed_in(account_of(request))
    context = {
        "new_token": tokens.add_token(me, request.POST.get("label", "")) if request.method == "POST" else "",
        "tokens": me.tokens.order_by("-id"),
        "identities": [
            (each, identities.address_of(each), bool(identities.vouched_address(each)))
            for each in identities.identities_of(me)
        ],
        "memberships": me.memberships.select_related("competition", "entrant").order_by("-id"),
        "address": site_address(request),
    }
    return render(request, "site/account.html", context)


@require_POST
def revoke(request: HttpRequest, number: int) -> HttpResponse:
    deleted, _ = access.signed_in(account_of(request)).tokens.filter(id=number).delete()
    if not deleted:
        raise Missing("token of yours", "It may have been revoked already.")
    return done(request, "That token no longer works.", "account")


@require_POST
def unlink(request: HttpRequest, number: int) -> HttpResponse:
    identities.remove_identity(access.signed_in(account_of(request)), number)
    return done(request, "That link is removed, and no longer signs in to this account.", "account")


@form_page
@never_cache
def welcome(request: HttpRequest, secret: str) -> HttpResponse:
    owner = tokens.live_link(secret).account
    form = PasswordForm(request.POST or None, initial={"username": owner and owner.username}, label_suffix="")
    form.fields["username"].disabled = owner is not None
    if form.is_valid():
        try:
            me = accounts.use_link(secret, form.cleaned_data["password1"], form.cleaned_data["username"])
        except Refusal as refusal:
            form.add_error("username", str(refusal))
        else:
            login(request, me)
            return redirect("home" if owner else "status")
    return render(request, "site/welcome.html", {"form": form, "owner": owner})


@form_page
def join(request: HttpRequest, code: str) -> HttpResponse:
    me = account_of(request)
    invitation = members.invitation_for(me, code)
    if request.method == "POST":
        competition = members.accept(access.signed_in(me), code)
        return done(
            request,
            f"You have joined {(invitation.entrant and invitation.entrant.name) or competition.title}.",
            "mine",
            competition.slug,
        )
    if me is None and invitation.entrant is None:
        request.session[INVITED] = code
    own = access.Visit(me, invitation.competition).entrant
    return render(request, "site/join.html", {"invitation": invitation, "own": own})
