"""What every kind of evaluator tells a config about itself."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum

from aws_cdk import CfnResource
from constructs import Construct

from ..context import StackContext
from ..errors import ConfigurationError, suggestion
from ..permissions import Permission


class Level(Enum):
    """What an evaluator scores: a whole session, one turn, or one tool call."""

    SESSION = "SESSION"
    TRACE = "TRACE"
    TOOL_CALL = "TOOL_CALL"


class Better(Enum):
    """Which way a score is good. ``NEITHER`` means that it gets no quality alarm."""

    HIGH = "high"
    LOW = "low"
    NEITHER = "neither"


@dataclass(frozen=True)
class Rubric:
    """What is known about one of an evaluator's scores."""

    better: Better = Better.NEITHER
    labels: tuple[str, ...] | None = None
    """None if any label may turn up."""
    bounds: tuple[float, float] | None = None
    numerical: bool = True
    safety: bool = False


@dataclass(frozen=True)
class Member:
    """An evaluator as a config in one stack uses it."""

    key: str
    """Names its alarms, so it must outlast an edit."""
    evaluator_id: str
    arn: str
    metric_name: str
    rubrics: Mapping[str | None, Rubric]
    """By dimension. An ordinary evaluator has one, under None."""
    stem: str | None = None
    """What the metric names of its revisions start with, if it has revisions."""
    custom: bool = False
    permissions: tuple[Permission, ...] = ()
    prerequisites: tuple[CfnResource, ...] = ()
    moving: bool = False
    """Whether it names a Lambda version, whose logical id settles only during synth."""

    @property
    def scores(self) -> list[Score]:
        return [Score(self, dimension, rubric) for dimension, rubric in self.rubrics.items()]

    def score(self, dimension: str | None) -> Score:
        if dimension in self.rubrics:
            return Score(self, dimension, self.rubrics[dimension])
        if None in self.rubrics:
            raise ConfigurationError(f"{self.key} has no dimensions. Leave out {dimension!r}.")
        problem = "needs a dimension" if dimension is None else f"has no dimension {dimension!r}"
        known = map(str, self.rubrics)
        raise ConfigurationError(f"{self.key} {problem}. {suggestion(str(dimension or ''), known)}")


@dataclass(frozen=True)
class Score:
    """One series of results: an evaluator's, or one of its dimensions'."""

    member: Member
    dimension: str | None
    rubric: Rubric

    @property
    def suffix(self) -> str:
        return "" if self.dimension is None else f"/{self.dimension}"

    @property
    def name(self) -> str:
        """In result events, and as a metric."""
        return self.member.metric_name + self.suffix

    @property
    def title(self) -> str:
        """For people, and the same in every revision."""
        return self.member.key + self.suffix


class Evaluator:
    """Anything that can be in a config's ``evaluators``."""

    def _identity(self) -> object:
        """Equal for two objects that mean the same evaluator."""
        raise NotImplementedError

    def _label(self) -> str:
        """What a message calls it."""
        return str(self._identity())

    def _join(self, context: StackContext) -> Member:
        """Get ready for use by a config in this stack, or refuse."""
        raise NotImplementedError


class EvaluatorConstruct(Construct, Evaluator):
    """An evaluator in your own account."""

    _member: Member

    @property
    def evaluator_id(self) -> str:
        """Its id."""
        return self._member.evaluator_id

    @property
    def evaluator_arn(self) -> str:
        """Its ARN."""
        return self._member.arn

    @property
    def evaluator_name(self) -> str:
        """Its full name, which is also its metric's. It may be a token until synth."""
        return self._member.metric_name

    def _label(self) -> str:
        return self.node.path
