"""What an assignment's marks need of grading.yml. The gradebook keeps a copy, so it reads alike in later terms."""

from datetime import datetime
from zoneinfo import ZoneInfo

from msgspec import Struct

from optgrade.model.config import Config, Late


class Policy(Struct, frozen=True):
    term: str
    assignment: str
    title: str
    points: dict[str, float]
    due: datetime | None
    late: Late
    zone: str
    manual: tuple[str, ...] = ()  # the exercises that are marked by hand
    due_by_section: dict[str, datetime] = {}
    weight: float | None = None
    slip_days: int = 0
    drop_lowest: int = 0

    @property
    def out_of(self) -> float:
        return round(sum(self.points.values()), 2)

    @property
    def penalises_lateness(self) -> bool:
        return self.late.percent_per_day > 0 and self.late.max_percent > 0 and not self.late.by_lms

    @property
    def timezone(self) -> ZoneInfo:
        return ZoneInfo(self.zone)

    def local(self, moment: datetime | None) -> str:
        return f"{moment.astimezone(self.timezone):%Y-%m-%d %H:%M %Z}" if moment else ""


def policy_of(config: Config, assignment: str) -> Policy:
    settings = config.assignments[assignment]
    return Policy(
        term=config.term,
        assignment=assignment,
        title=settings.title,
        points=settings.points,
        due=settings.due,
        late=settings.late,
        zone=config.zone.key,
        manual=tuple(name for name, exercise in settings.exercises.items() if exercise.manual),
        due_by_section=settings.due_by_section,
        weight=settings.weight,
        slip_days=config.slip_days,
        drop_lowest=config.drop_lowest,
    )
