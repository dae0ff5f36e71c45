"""Django's sessions in the database, which here need no scheduled command to clear them."""

from django.contrib.sessions.backends import db


class SessionStore(db.SessionStore):
    def create(self) -> None:
        self.clear_expired()
        super().create()
