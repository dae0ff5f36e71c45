"""The addresses of accounts."""

from allauth.account import views as passwords
from allauth.socialaccount import views as providers
from allauth.socialaccount.providers.openid_connect import views as openid
from django.urls import include, path

from diam_arena.site.accounts import pages
from diam_arena.site.accounts.sign_in import FirstSignIn

# Of allauth's pages, only those that need no mail.
_SIGN_IN = [
    path("login/", passwords.login, name="account_login"),
    path("logout/", passwords.logout, name="account_logout"),
    path("signup/", passwords.signup, name="account_signup"),
    path("inactive/", passwords.account_inactive, name="account_inactive"),
    path("password/change/", passwords.password_change, name="account_change_password"),
    path("password/set/", passwords.password_set, name="account_set_password"),
    path("oidc/signup/", FirstSignIn.as_view(), name="socialaccount_signup"),
    path("oidc/cancelled/", providers.login_cancelled, name="socialaccount_login_cancelled"),
    path("oidc/<provider_id>/login/", openid.login, name="openid_connect_login"),
    path("oidc/<provider_id>/login/callback/", openid.callback, name="openid_connect_callback"),
]

SITE = [
    path("accounts/", include(_SIGN_IN)),
    path("account", pages.account, name="account"),
    path("account/tokens/<int:number>/revoke", pages.revoke, name="revoke"),
    path("account/links/<int:number>/remove", pages.unlink, name="unlink"),
    path("welcome/<slug:secret>", pages.welcome, name="welcome"),
    path("organise/log", pages.action_log, name="action_log"),
    path("organise/accounts", pages.list_accounts, name="accounts"),
    path("organise/accounts/<int:number>", pages.change_account, name="change_account"),
    path("organise/accounts/<int:number>/reset", pages.reset_link, name="reset_link"),
]
