"""What ties a platform's courses, assignments and people to the site's."""

from typing import Any, ClassVar

from django.conf import settings
from django.db import models
from django.db.models import Q

from diam_arena.site.accounts.models import Account
from diam_arena.site.courses.models import Course, Coursework
from diam_arena.site.people.models import Member, Role


def path_of(column: str) -> str:
    """Return what tells a gradebook's columns apart. A platform may give one under two hosts' names."""
    return column.split("/", 3)[-1]


def _platform_name(issuer: str) -> str:
    """Return what site.toml calls an issuer's platform, or the issuer if it has left that file."""
    return " or ".join(each.name for each in settings.SITE_CONFIG.lti if each.issuer == issuer) or issuer


class CourseLink(models.Model):
    """A course's tie to one course on a platform, which LTI calls a context."""

    course = models.OneToOneField(Course, models.CASCADE, related_name="link")
    issuer = models.TextField()
    client_id = models.TextField()
    deployment_id = models.TextField()
    context_id = models.TextField()
    title = models.TextField(blank=True)
    """What the platform calls its course."""
    memberships_url = models.TextField(blank=True)
    line_items_url = models.TextField(blank=True)
    scopes = models.JSONField(default=list)
    """What the platform's gradebook lets the site do, as the latest launch said."""
    members_until = models.BigIntegerField(default=0)
    """The id of the course's newest member when it was linked, so that a wrong link can be undone."""

    class Meta:
        constraints: ClassVar[list[Any]] = [
            models.UniqueConstraint(
                fields=["issuer", "client_id", "deployment_id", "context_id"], name="one_course_for_a_context"
            )
        ]

    @property
    def platform_name(self) -> str:
        return _platform_name(self.issuer)


class AssignmentLink(models.Model):
    """An assignment's tie to a link in the platform's course. Several links may lead to one assignment."""

    course_link = models.ForeignKey(CourseLink, models.CASCADE, related_name="assignments")
    coursework = models.ForeignKey(Coursework, models.CASCADE, related_name="links")
    resource_link_id = models.TextField(blank=True)
    """The platform's id of the link. It is empty for a column of the gradebook that no launch has named."""
    title = models.TextField(blank=True)
    named = models.TextField(blank=True)
    """The short name that the link gave last, which may be an earlier year's."""
    line_item_url = models.TextField(blank=True)
    """The address of the link's column in the gradebook, if it has one."""
    column_name = models.TextField(blank=True)
    """The short name that the column had when the gradebook was last listed."""
    is_in_doubt = models.BooleanField(default=False)
    """Whether the column has come to name something else. The link's next launch settles that."""
    is_confirmed = models.BooleanField(default=False)
    """Whether a teacher wants grades in this column, though another has them too."""

    class Meta:
        constraints: ClassVar[list[Any]] = [
            models.UniqueConstraint(
                fields=["course_link", "resource_link_id"],
                condition=~Q(resource_link_id=""),
                name="one_assignment_for_a_link",
            )
        ]


class MemberLink(models.Model):
    """Says which person on the platform a member is, for the roster and grades. It signs nobody in."""

    course_link = models.ForeignKey(CourseLink, models.CASCADE, related_name="people")
    subject = models.TextField()
    """The person's id at the course's issuer."""
    member = models.OneToOneField(Member, models.CASCADE, related_name="link")
    role = models.CharField(max_length=16, choices=Role, default=Role.STUDENT)
    """The role that the platform gave last. The member's own is looked at again when this one changes."""
    known_as = models.TextField(blank=True)
    """The institution's id of the person. Like the name and address, it is only shown to teachers."""
    name = models.TextField(blank=True)
    email = models.TextField(blank=True)

    class Meta:
        constraints: ClassVar[list[Any]] = [
            models.UniqueConstraint(fields=["course_link", "subject"], name="one_member_for_a_subject")
        ]


class AccountLink(models.Model):
    """Lets a person on a platform sign in to an account. Only that account's holder makes one."""

    issuer = models.TextField()
    subject = models.TextField()
    account = models.ForeignKey(Account, models.CASCADE, related_name="platform_links")

    class Meta:
        constraints: ClassVar[list[Any]] = [
            models.UniqueConstraint(fields=["issuer", "subject"], name="one_account_for_a_subject")
        ]

    @property
    def platform_name(self) -> str:
        return _platform_name(self.issuer)


class SpentNonce(models.Model):
    """The nonce of a launch that was accepted. It is kept until it would be refused for its age."""

    nonce = models.TextField(unique=True)
    spent_at = models.DateTimeField(auto_now_add=True, db_index=True)
