"""Gives each competition a community of lasting members, and makes one with an assignment a course."""

from typing import Any

from django.db import migrations, models

from diam_arena.site.competitions.models import new_secret
from diam_arena.site.people.models import new_alias, new_member_key


def make_communities(apps: Any, _: object) -> None:
    communities, courses = (apps.get_model("site", name).objects for name in ("Community", "Course"))
    for competition in apps.get_model("site", "Competition").objects.order_by("id"):
        community = communities.create(admission=competition.admission, invitation=competition.invitation)
        competition.community = community
        competition.save()
        competition.actions.update(community=community)
        if is_course := hasattr(competition, "coursework"):
            named = {name: getattr(competition, name) for name in ("slug", "title", "time_zone")}
            courses.create(community=community, **named)
        _move_members(competition, is_course)
        _keep_left_entrants(competition)


def _move_members(competition: Any, is_course: bool) -> None:
    taken = set(competition.entrants.values_list("name", flat=True))
    for member in competition.members.order_by("id"):
        entrant = member.entrant
        is_first = is_course and entrant and not entrant.places.exists()
        member.alias = entrant.name if is_first else new_alias(taken)
        member.community, member.key = competition.community, new_member_key()
        member.save()
        taken.add(member.alias)
        if entrant:
            member.places.create(entrant=entrant, competition=competition)


def _keep_left_entrants(competition: Any) -> None:
    """Keep an entrant that has nobody behind it for the one member who made all its uploads."""
    for entrant in competition.entrants.filter(is_house_bot=False, places=None):
        uploaders = set(entrant.versions.values_list("uploaded_by", flat=True))
        if len(uploaders) == 1 and (member := competition.members.filter(account__in=uploaders).first()):
            member.places.create(entrant=entrant, competition=competition, state="kept")
            # Leaving used to withdraw it. Now it waits, and plays again when its member is back.
            competition.entrants.filter(id=entrant.id).update(is_withdrawn=False)


def _id() -> tuple[str, Any]:
    return "id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")


def _link(model: str, related_name: str, **more: Any) -> Any:
    return models.ForeignKey(f"site.{model}", models.PROTECT, related_name=related_name, **more)


def _choice(*values: str) -> Any:
    choices = [(value, value.title()) for value in values]
    return models.CharField(max_length=16, choices=choices, default=values[0])


class Migration(migrations.Migration):
    dependencies = [("site", "0002_hide_addresses")]

    operations = [
        migrations.RenameModel("Course", "Coursework"),
        migrations.AlterField(
            "coursework",
            "competition",
            models.OneToOneField("site.competition", models.PROTECT, related_name="coursework"),
        ),
        migrations.CreateModel(
            "Community",
            [
                _id(),
                ("admission", _choice("open", "invitation", "roster")),
                ("invitation", models.CharField(max_length=32, default=new_secret)),
            ],
        ),
        migrations.CreateModel(
            "Course",
            [
                _id(),
                ("slug", models.SlugField(unique=True)),
                ("title", models.CharField(max_length=100)),
                ("time_zone", models.CharField(max_length=64, default="UTC")),
                ("community", models.OneToOneField("site.community", models.PROTECT, related_name="course")),
            ],
        ),
        migrations.CreateModel(
            "Place",
            [
                _id(),
                ("state", _choice("current", "kept", "past")),
                ("member", _link("member", "places")),
                ("entrant", _link("entrant", "places")),
                ("competition", _link("competition", "places")),
            ],
        ),
        migrations.AddField("competition", "community", _link("community", "competitions", null=True)),
        migrations.AddField("organiseraction", "community", _link("community", "actions", null=True)),
        migrations.AddField("member", "community", _link("community", "members", null=True)),
        migrations.AddField("member", "key", models.CharField(max_length=40, default="")),
        migrations.AddField("member", "alias", models.CharField(max_length=150, default=""), False),
        migrations.AddField("member", "role", _choice("student", "assistant", "teacher")),
        migrations.AddField("member", "is_dropped", models.BooleanField(default=False)),
        migrations.RunPython(make_communities),
        migrations.RemoveConstraint("member", "one_member_for_an_account"),
        migrations.RemoveField("member", "competition"),
        migrations.RemoveField("member", "entrant"),
        migrations.RemoveField("competition", "admission"),
        migrations.RemoveField("competition", "invitation"),
        migrations.AlterField("competition", "community", _link("community", "competitions")),
        migrations.AlterField("member", "community", _link("community", "members")),
        migrations.AlterField(
            "member", "key", models.CharField(max_length=40, default=new_member_key, unique=True)
        ),
        migrations.AddConstraint(
            "member",
            models.UniqueConstraint(fields=["community", "account"], name="one_member_for_an_account"),
        ),
        migrations.AddConstraint(
            "member",
            models.UniqueConstraint(
                fields=["community", "roster_id"],
                condition=~models.Q(roster_id=""),
                name="one_member_for_an_id",
            ),
        ),
        migrations.AddConstraint(
            "place", models.UniqueConstraint(fields=["member", "entrant"], name="one_place_in_an_entrant")
        ),
        migrations.AddConstraint(
            "place",
            models.UniqueConstraint(
                fields=["member", "competition"],
                condition=models.Q(state="current"),
                name="one_current_place",
            ),
        ),
    ]
