"""Reads the roles that a platform gives a person, in a launch or in its list of members, and follows them."""

from collections.abc import Collection

from diam_arena.site.action_log import log_action
from diam_arena.site.lti.models import MemberLink
from diam_arena.site.people.members import is_last_teacher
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


def lower_of(*roles: str) -> str:
    return min(roles, key=Role.values.index)


def follow_role(person: MemberLink, role: str) -> None:
    """Save a person's link with the role that the platform gives, and follow any change in that.

    The role never rises above one that a teacher gave here. A course keeps its only teacher, who may just be
    looking at it as a student.
    """
    member, is_new = person.member, person.id is None
    stands = bool(member.given_role) if is_new else person.role == role
    if not stands and role != Role.TEACHER and is_last_teacher(member):
        # The change is still to be followed, once there is another teacher.
        role = Role.TEACHER
    elif not stands:
        _give(person, lower_of(role, member.given_role or role))
    person.role = role
    person.save()


def end_rights(person: MemberLink) -> None:
    """Take any staff role from someone to whom the platform now gives no role in the course."""
    _give(person, Role.STUDENT)
    person.role = Role.STUDENT
    person.save(update_fields=["role"])


def _give(person: MemberLink, role: str) -> None:
    member = person.member
    if role != member.role:
        member.role = role
        member.save(update_fields=["role"])
        if member.account:
            log_action(member.account, f"has the role {role} from the course's platform", member.community)
