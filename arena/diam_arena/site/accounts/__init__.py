"""Accounts: signing in, API tokens and one-time links."""
