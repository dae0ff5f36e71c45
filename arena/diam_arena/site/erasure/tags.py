"""The filters with which every page warns of a course that is about to erase itself."""

from django.template import Library

from diam_arena.site.erasure.expiry import earliest_day, warnings_for

register = Library()
register.filter("earliest_day", earliest_day)
register.filter("expiry_warnings", warnings_for)
