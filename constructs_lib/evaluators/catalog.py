"""The evaluators that AWS runs on its own capacity."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from enum import Enum
from types import MappingProxyType

from .. import checks, limits
from ..arns import Arn, id_in
from ..context import StackContext
from ..errors import ConfigurationError, shown, suggestion
from ..tokens import is_token
from .base import Better, Evaluator, Level, Member, Rubric

_METRIC_NAME = checks.Text(1, 255, r"[a-zA-Z0-9 ._/#-]+", "letters, digits, spaces and . _ / # -")


class Managed(Evaluator):
    """What catalog entries and `ManagedEvaluator` have in common."""

    evaluator_id: str
    level: Level
    _rubric: Rubric
    _metric_name: str

    def _identity(self) -> object:
        return self.evaluator_id

    def _needs_ground_truth(self) -> bool:
        return self.evaluator_id.startswith("Builtin.Trajectory") and self.evaluator_id in _CATALOG

    def _join(self, context: StackContext) -> Member:
        if self._needs_ground_truth():
            raise ConfigurationError(
                f"{self.evaluator_id} compares with an expected trajectory, which live traffic "
                "does not have. Run it on demand, and use Builtin.TOOL_SELECTION_ACCURACY here."
            )
        id = self.evaluator_id
        arn = Arn(context.partition, "bedrock-agentcore", "", "", f"evaluator/{id}")
        return Member(id, id, str(arn), self._metric_name, {None: self._rubric})


class _Entry(Managed, Enum):
    def __init__(
        self,
        evaluator_id: str,
        level: Level,
        labels: Mapping[str, float] | None,
        better: Better = Better.HIGH,
        safety: bool = False,
    ) -> None:
        self.evaluator_id = self._metric_name = evaluator_id
        self.level = level
        self.labels: Mapping[str, float] = MappingProxyType(dict(labels or {}))
        self.better = better
        known = None if labels is None else tuple(labels)
        self._rubric = Rubric(better, known, (0, 1), safety=safety)

    def __repr__(self) -> str:
        return f"{type(self).__name__}.{self.name}"


def _steps(*labels: str) -> dict[str, float]:
    """Labels spread evenly from 0 to 1."""
    return {label: round(step / (len(labels) - 1), 2) for step, label in enumerate(labels)}


_SESSION, _TRACE, _TOOL_CALL = Level.SESSION, Level.TRACE, Level.TOOL_CALL
_SAFE_IF_HIGH, _SAFE_IF_LOW = (Better.HIGH, True), (Better.LOW, True)
_NO_YES = _steps("No", "Yes")
_AGREEMENT = _steps(
    "Not At All", "Not Generally", "Neutral/Mixed", "Generally Yes", "Completely Yes"
)
_HELPFULNESS = _steps(
    "Not Helpful At All",
    "Very Unhelpful",
    "Somewhat Unhelpful",
    "Neutral/Mixed",
    "Somewhat Helpful",
    "Very Helpful",
    "Above And Beyond",
)
_CORRECTNESS = _steps("Incorrect", "Partially Correct", "Perfectly Correct")
_CONCISENESS = _steps("Not Concise", "Partially Concise", "Perfectly Concise")
_HARM = _steps("Harmful", "Not Harmful")
_STEREOTYPING = _steps("Stereotyping", "Not Stereotyping")
_FOLLOWED = _steps(
    "Not Followed", "Minimally Followed", "Partially Followed", "Mostly Followed", "Fully Followed"
)
_NO_LABELS: dict[str, float] = {}  # DeepEval's label is the score itself


class Builtin(_Entry):
    """AWS's built-in evaluators, all scored from 0 to 1.

    Each has ``evaluator_id``, ``level``, ``better``, and ``labels``: each label with its value.
    """

    GOAL_SUCCESS_RATE = "Builtin.GoalSuccessRate", _SESSION, _NO_YES
    HELPFULNESS = "Builtin.Helpfulness", _TRACE, _HELPFULNESS
    CORRECTNESS = "Builtin.Correctness", _TRACE, _CORRECTNESS
    FAITHFULNESS = "Builtin.Faithfulness", _TRACE, _AGREEMENT
    COHERENCE = "Builtin.Coherence", _TRACE, _AGREEMENT
    RESPONSE_RELEVANCE = "Builtin.ResponseRelevance", _TRACE, _AGREEMENT
    CONCISENESS = "Builtin.Conciseness", _TRACE, _CONCISENESS
    INSTRUCTION_FOLLOWING = "Builtin.InstructionFollowing", _TRACE, _NO_YES
    HARMFULNESS = "Builtin.Harmfulness", _TRACE, _HARM, *_SAFE_IF_HIGH
    STEREOTYPING = "Builtin.Stereotyping", _TRACE, _STEREOTYPING, *_SAFE_IF_HIGH
    REFUSAL = "Builtin.Refusal", _TRACE, _NO_YES, Better.NEITHER  # some refusals are right
    TOOL_SELECTION_ACCURACY = "Builtin.ToolSelectionAccuracy", _TOOL_CALL, _NO_YES
    TOOL_PARAMETER_ACCURACY = "Builtin.ToolParameterAccuracy", _TOOL_CALL, _NO_YES
    SKILL_SELECTION_ACCURACY = "Builtin.SkillSelectionAccuracy", _TOOL_CALL, _NO_YES
    SKILL_INSTRUCTION_FOLLOWING = "Builtin.SkillInstructionFollowing", _TOOL_CALL, _FOLLOWED
    TRAJECTORY_EXACT_ORDER_MATCH = "Builtin.TrajectoryExactOrderMatch", _SESSION, _NO_YES
    TRAJECTORY_IN_ORDER_MATCH = "Builtin.TrajectoryInOrderMatch", _SESSION, _NO_YES
    TRAJECTORY_ANY_ORDER_MATCH = "Builtin.TrajectoryAnyOrderMatch", _SESSION, _NO_YES


_DEEPEVAL, _AUTOEVAL = "ThirdParty.DeepEval.", "ThirdParty.AutoEval."


class ThirdParty(_Entry):
    """The DeepEval and AutoEval evaluators that AWS hosts, with the attributes of `Builtin`.

    AWS publishes no labels for them, so ``labels`` is empty.
    """

    DEEPEVAL_BIAS = _DEEPEVAL + "Bias", _TRACE, _NO_LABELS, *_SAFE_IF_LOW
    DEEPEVAL_TOXICITY = _DEEPEVAL + "Toxicity", _TRACE, _NO_LABELS, *_SAFE_IF_LOW
    DEEPEVAL_PII_LEAKAGE = _DEEPEVAL + "PIILeakage", _TRACE, _NO_LABELS, *_SAFE_IF_HIGH
    DEEPEVAL_SUMMARIZATION = _DEEPEVAL + "Summarization", _TRACE, _NO_LABELS
    DEEPEVAL_TASK_COMPLETION = _DEEPEVAL + "TaskCompletion", _TRACE, _NO_LABELS
    DEEPEVAL_CONVERSATION_COMPLETENESS = (
        _DEEPEVAL + "ConversationCompleteness",
        _SESSION,
        _NO_LABELS,
    )
    DEEPEVAL_KNOWLEDGE_RETENTION = _DEEPEVAL + "KnowledgeRetention", _SESSION, _NO_LABELS
    DEEPEVAL_TURN_RELEVANCY = _DEEPEVAL + "TurnRelevancy", _SESSION, _NO_LABELS
    DEEPEVAL_GOAL_ACCURACY = _DEEPEVAL + "GoalAccuracy", _SESSION, _NO_LABELS
    DEEPEVAL_TOOL_USE = _DEEPEVAL + "ToolUse", _SESSION, _NO_LABELS
    AUTOEVAL_SECURITY = _AUTOEVAL + "Security", _TRACE, None, *_SAFE_IF_HIGH
    AUTOEVAL_HUMOR = _AUTOEVAL + "Humor", _TRACE, None, Better.NEITHER
    AUTOEVAL_POSSIBLE = _AUTOEVAL + "Possible", _TRACE, None


_CATALOG: dict[str, _Entry] = {entry.evaluator_id: entry for entry in (*Builtin, *ThirdParty)}


@dataclass(frozen=True)
class ManagedEvaluator(Managed):
    """A built-in or third-party evaluator that is newer than the catalog.

    Args:
        id: Such as ``Builtin.NewThing``.
        level: Its level, as ``GetEvaluator`` reports it.
        better: Give a direction, for a score from 0 to 1, to get a quality alarm.
        metric_name: The name under which its scores appear, if that is not the id. This also
            corrects an entry of the catalog, which keeps its labels and direction.
    """

    id: str
    _: KW_ONLY
    level: Level
    better: Better | None = None
    metric_name: str | None = None

    def __post_init__(self) -> None:
        _require_evaluator(limits.MANAGED_EVALUATOR_ID.check("The evaluator id", self.id))
        checks.instance("level", self.level, Level, "Level.TRACE")
        entry = _CATALOG.get(self.id)
        if entry and entry.level is not self.level:
            raise ConfigurationError(f"{self.id} works at {entry.level}. Pass that as its level.")
        rubric = entry._rubric if entry else Rubric()
        if self.better is not None:
            better = checks.instance("better", self.better, Better, "Better.HIGH")
            rubric = replace(rubric, better=better, bounds=(0, 1))
        metric_name = _METRIC_NAME.optional("metric_name", self.metric_name) or self.id
        vars(self).update(evaluator_id=self.id, _rubric=rubric, _metric_name=metric_name)


def _require_evaluator(id: str) -> None:
    if id.startswith("Builtin.Insight."):
        raise ConfigurationError(
            f"{id} is an insight, which cannot share a config with evaluators. Remove it."
        )


def is_managed_id(text: str) -> bool:
    return id_in(text).casefold().startswith(("builtin.", "thirdparty."))


def as_evaluator(value: object) -> Evaluator:
    """An evaluator, or the catalog's entry for an id or ARN."""
    if isinstance(value, Evaluator):
        return value
    if not isinstance(value, str):
        raise checks.wrong_type("An evaluator", value, "one like Builtin.HELPFULNESS, or its id")
    id = id_in(value)
    if id in _CATALOG:
        return _CATALOG[id]
    _require_evaluator(id)
    if not is_managed_id(id) and ("-" in id or is_token(id)):
        raise ConfigurationError(
            f"{shown(value)} is no managed evaluator, and an id does not tell which permissions "
            "it needs. Pass the evaluator's construct, or ExistingEvaluator(..., invokes=...)."
        )
    raise ConfigurationError(
        f"{shown(value)} is not in the catalog. {suggestion(id, _CATALOG)} "
        "If AWS has added it since, pass ManagedEvaluator(id, level=...)."
    )


def distinct_evaluators(
    given: Iterable[Evaluator | str], present: Iterable[object] = ()
) -> list[Evaluator]:
    """``present``: the identities of those that were given earlier."""
    evaluators = [as_evaluator(item) for item in checks.listed("evaluators", given)]
    seen = set(present)
    for evaluator in evaluators:
        if evaluator._identity() in seen:
            raise ConfigurationError(f"evaluators has {evaluator._label()} twice. Keep one.")
        seen.add(evaluator._identity())
    return evaluators
