"""The value at which a score counts as bad."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from .. import checks
from ..errors import ConfigurationError
from ..evaluators.base import Better, Evaluator, Member, Score
from ..evaluators.catalog import as_evaluator
from ..tokens import is_token

# Any, because a Mapping's key type must match exactly, and users mix kinds of evaluator.
Thresholds = Mapping[Any, float | None]

_SAFETY_MARGIN = 0.01


def divide(thresholds: Thresholds | None, evaluators: Iterable[Evaluator]) -> list[Thresholds]:
    """The entries that belong to each evaluator, in the evaluators' order."""
    shares: dict[object, dict[Any, float | None]] = {e._identity(): {} for e in evaluators}
    for key, value in checks.mapping("thresholds", thresholds).items():
        given, dimension = key if isinstance(key, tuple) and len(key) == 2 else (key, None)
        evaluator = as_evaluator(given)
        if evaluator._identity() not in shares:
            raise not_evaluated("thresholds", evaluator)
        shares[evaluator._identity()][evaluator, dimension] = value
    return list(shares.values())


def not_evaluated(what: str, evaluator: Evaluator) -> ConfigurationError:
    return ConfigurationError(
        f"{what} names {evaluator._label()}, which is not among the evaluators. "
        "Add it to them, or remove it here."
    )


def settle(member: Member, share: Thresholds, *, defaults: bool) -> list[tuple[Score, float]]:
    """The scores of one evaluator that get an alarm, each with its threshold."""
    given = {dimension: value for (_, dimension), value in share.items()}
    if None in given and None not in member.rubrics:
        for_all = given.pop(None)
        numerical = [name for name, rubric in member.rubrics.items() if rubric.numerical]
        given = dict.fromkeys(numerical or member.rubrics, for_all) | given
    chosen = {score.dimension: _default(score) for score in member.scores if defaults} | given
    scores = [(member.score(dimension), value) for dimension, value in chosen.items()]
    return [(score, value) for score, value in scores if value is not None]


def _default(score: Score) -> float | None:
    rubric = score.rubric
    if rubric.bounds is None or rubric.better is Better.NEITHER:
        return None
    low, high = rubric.bounds
    if not rubric.safety:
        return (low + high) / 2
    return high - _SAFETY_MARGIN if rubric.better is Better.HIGH else low + _SAFETY_MARGIN


def check_threshold(score: Score, threshold: float, better: Better) -> None:
    """Refuse a threshold that would always be breached, or never."""
    checks.Number().check(f"The threshold of {score.title}", threshold)
    if better is Better.NEITHER:
        raise ConfigurationError(
            f"{score.title} has no good direction, so a threshold says nothing. "
            "Use add_score_alarm with better=, or add_label_alarm."
        )
    if score.rubric.bounds and not is_token(threshold):
        low, high = score.rubric.bounds
        if not low <= threshold <= high or threshold == (low if better is Better.HIGH else high):
            raise ConfigurationError(
                f"The threshold of {score.title} is {threshold:g}, but its scores run from "
                f"{low:g} to {high:g}. Choose one that a mean can fall on either side of."
            )
