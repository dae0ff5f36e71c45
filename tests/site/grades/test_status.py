"""What `status` tells a student."""

from datetime import timedelta

from diam_arena.site.client.answers import AuthorStatus
from diam_arena.site.client.status import status_text
from diam_arena.site.courses.models import Score


def test_status_has_the_score_the_hand_in_and_the_students_own_deadline(klass):
    def status(name):
        found = AuthorStatus.model_validate(klass.program(name).get(f"{klass.api}/status").json())
        return found, " ".join(status_text(found, "https://site.example").split())

    late = klass.upload("bob", "better", late=timedelta(hours=2))
    Score.objects.create(version=late, status="graded", points=80, maximum=100, passed_check=True)
    found, text = status("bob")
    assert [each.number for each in found.handed_in] == [2, 1] and found.deadline == klass.deadline
    assert (
        found.score.points < 80 and "Handed in v2. Handed in 2 hours late" in text and "(you are bob)" in text
    )
    klass.override("bob", extension="3 days")
    found, text = status("bob")
    assert found.deadline == klass.deadline + timedelta(days=3) and "with your extension" in text
    assert "Score 80 of 100, provisional" in text and not any(each.lateness for each in found.handed_in)
    found, text = status("cy")
    assert found.deadline == klass.deadline and "Handed in nothing" in text
