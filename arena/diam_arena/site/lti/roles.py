"""Reads the roles that a platform gives a person, in a launch or in its list of members."""

from collections.abc import Collection

from diam_arena.site.people.models import Role

_IN_COURSE = "http://purl.imsglobal.org/vocab/lis/v2/membership"
_TEST_USER = "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"


def role_among(roles: Collection[str]) -> Role | None:
    """Return the role that these give in the course. One in the institution or the system gives none."""
    # Canvas calls an assistant an instructor too.
    if any(each.startswith(f"{_IN_COURSE}/Instructor#TeachingAssistant") for each in roles):
        return Role.ASSISTANT
    # The specification still allows the short names, which Moodle's list of members has.
    for name, role in (("Instructor", Role.TEACHER), ("Learner", Role.STUDENT)):
        if name in roles or f"{_IN_COURSE}#{name}" in roles:
            return role
    return None


def is_test_student(roles: Collection[str]) -> bool:
    """Whether these are the roles of Canvas's Student View, behind which there is a teacher."""
    return _TEST_USER in roles
