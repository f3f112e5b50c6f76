"""What dashboards and queries need to know about a config."""

from __future__ import annotations

from dataclasses import dataclass

from ..context import StackContext
from ..evaluators.base import Member, Score
from .alarms import Alarms
from .metrics import Metrics


@dataclass(frozen=True)
class Watched:
    """Use only its plain text from another stack: a reference would pin what must change."""

    context: StackContext
    metrics: Metrics
    alarms: Alarms
    members: dict[object, Member]
    family: str | None
    """If edits replace the config, what all its names start with. It stands in for the id."""

    @property
    def title(self) -> str:
        return self.metrics.key.rpartition("_")[0]

    @property
    def scores(self) -> list[Score]:
        return [score for member in self.members.values() for score in member.scores]
