"""Who and what one erasure is about."""

from functools import cached_property

from django.db.models import Exists, OuterRef, Q, QuerySet

from diam_arena.site.accounts.models import Account
from diam_arena.site.competitions.models import Community, Competition
from diam_arena.site.courses.models import Coursework
from diam_arena.site.erasure.mentions import names_of
from diam_arena.site.erasure.models import Erasure
from diam_arena.site.erasure.partners import Partnership, partnerships_of
from diam_arena.site.people.models import Entrant, Member, Place
from diam_arena.site.storage.needs import graded_on
from diam_arena.site.uploads.models import Version, VersionQuerySet

Kind = Erasure.Kind
Target = Account | Member | Competition | Community
MODELS: dict[str, type[Target]] = {
    Kind.ACCOUNT: Account,
    Kind.MEMBER: Member,
    Kind.COMPETITION: Competition,
    Kind.COMMUNITY: Community,
}


def kind_of(target: Target) -> str:
    return next(kind for kind, model in MODELS.items() if isinstance(target, model))


def target_of(kind: str, number: int) -> Target | None:
    return MODELS[kind]._base_manager.filter(id=number).first()


def competitions_in(target: Target | None) -> QuerySet[Competition]:
    """Return the competitions that go whole with a target."""
    if isinstance(target, Community):
        return target.competitions.all()
    return Competition.objects.filter(id=target.id if isinstance(target, Competition) else 0)


class Person:
    """An account with all its records, or one record in one community."""

    def __init__(self, target: Account | Member) -> None:
        self.is_whole = isinstance(target, Account)
        self.account = target if isinstance(target, Account) else target.account
        self.members = list(target.memberships.all()) if isinstance(target, Account) else [target]
        self.communities = [each.community_id for each in self.members]

    @property
    def names(self) -> list[str]:
        return list(names_of(self.members, [self.account] if self.account else []))

    @property
    def _entrants(self) -> QuerySet[Entrant]:
        been_in = Q(id__in=Place.objects.filter(member__in=self.members).values("entrant"))
        # Release 2 kept no record of who had left an entrant.
        return Entrant.objects.filter(been_in | Q(id__in=self.uploads.values("entrant")))

    @property
    def _has_mates(self) -> Exists:
        others = Member.objects.listed().exclude(id__in=[each.id for each in self.members])
        places = Place.objects.filter(entrant=OuterRef("id"), member__in=others)
        return Exists(places.exclude(state=Place.State.PAST))

    @property
    def uploads(self) -> QuerySet[Version]:
        sent = self.account.uploads.all() if self.account else Version.objects.none()
        return sent if self.is_whole else sent.filter(entrant__competition__community__in=self.communities)

    @cached_property
    def teams(self) -> list[Entrant]:
        """The entrants that still have another member, and so keep their work."""
        return list(self._entrants.filter(self._has_mates))

    @cached_property
    def entrants(self) -> list[Entrant]:
        """The entrants that would be nobody's."""
        return list(self._entrants.exclude(self._has_mates))

    @cached_property
    def partnerships(self) -> list[Partnership]:
        return list(partnerships_of(self.members))

    @cached_property
    def _own_versions(self) -> set[int]:
        """The ids of the uploads that are nobody else's. One that a former team mate sent is theirs."""
        others = Member.objects.exclude(id__in=[each.id for each in self.members])
        senders = others.filter(
            account=OuterRef("uploaded_by"), community=OuterRef("entrant__competition__community")
        )
        found = Version.objects.filter(entrant__in=self.entrants).exclude(Exists(senders))
        return set(found.values_list("id", flat=True))

    @cached_property
    def needed(self) -> set[int]:
        """The ids of the person's uploads that stay, since someone else is graded on them."""
        found: set[int | None] = {each.version.id for each in self.partnerships}
        for coursework in Coursework.objects.filter(competition__entrants__in=self.entrants).distinct():
            others = coursework.competition.community.members.listed()
            for _, versions in graded_on(
                coursework, others.exclude(id__in=[each.id for each in self.members])
            ):
                found.update(versions)
        return self._own_versions.intersection(found)

    @cached_property
    def versions(self) -> VersionQuerySet:
        """The uploads that go."""
        return Version.objects.filter(id__in=self._own_versions - self.needed)
