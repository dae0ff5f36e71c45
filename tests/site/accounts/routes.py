"""The routes of accounts and signing in, as in routes.py."""

from allauth.socialaccount.models import SocialAccount

from diam_arena.site.accounts import rules
from tests.site.routes import (
    ACCOUNTS,
    EVERYONE,
    ORGANISERS,
    ORGANISERS_DO,
    SIGNED_OUT,
    Route,
    answers,
    everyone,
)

ROUTES = [
    Route("action_log", "/organise/log", ORGANISERS),
    Route("accounts", "/organise/accounts", ORGANISERS),
    Route("change_account", "/organise/accounts/{ann}", ORGANISERS_DO, {"change": "promote"}, asks=True),
    Route("reset_link", "/organise/accounts/{ann}/reset", ORGANISERS, {}),
    Route("account", "/account", ACCOUNTS),
    Route("account", "/account", ACCOUNTS, {"label": "laptop"}, only_adds=True),
    Route("revoke", "/account/tokens/{token}/revoke", answers(404, ann=302), {}, asks=True),
    Route("unlink", "/account/links/{identity}/remove", answers(404, cy=302), {}),
    Route("welcome", "{welcome}", EVERYONE),
    Route("account_login", "/accounts/login/", SIGNED_OUT),
    Route("account_signup", "/accounts/signup/", SIGNED_OUT),
    Route("account_logout", "/accounts/logout/", answers(200, nobody=302)),
    Route("account_inactive", "/accounts/inactive/", EVERYONE),
    # These accounts have no password yet.
    Route("account_change_password", "/accounts/password/change/", answers(302)),
    Route("account_set_password", "/accounts/password/set/", ACCOUNTS),
    # This site has no provider. test_openid.py has one.
    Route("socialaccount_signup", "/accounts/oidc/signup/", everyone(302)),
    Route("socialaccount_login_cancelled", "/accounts/oidc/cancelled/", EVERYONE),
    Route("openid_connect_login", "/accounts/oidc/sso/login/", everyone(404)),
    Route("openid_connect_callback", "/accounts/oidc/sso/login/callback/", everyone(404)),
]


def furnish(world):
    rules.new_token("ann")
    identities = [SocialAccount.objects.create(user=world.cy, provider="sso", uid=uid) for uid in "ab"]
    return {
        "identity": identities[0].id,
        "ann": world.ann.id,
        "token": world.ann.tokens.first().id,
        "welcome": rules.new_link(world.ann),
    }
