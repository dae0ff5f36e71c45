"""Django's sessions in the database, which here need no scheduled command to clear them."""

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends import db


class SessionStore(db.SessionStore):
    def create(self) -> None:
        self.clear_expired()
        super().create()

    @classmethod
    def end_all_of(cls, account_id: int) -> None:
        sessions = cls.get_model_class().objects
        own = [each.pk for each in sessions.all() if each.get_decoded().get(SESSION_KEY) == str(account_id)]
        sessions.filter(pk__in=own).delete()
