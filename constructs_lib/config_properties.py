"""A config's plain settings, checked and in CloudFormation's shape."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from aws_cdk import Duration

from . import checks, limits
from .errors import ConfigurationError
from .filters import Filter
from .tokens import is_token

DEFAULT_SAMPLING_PERCENTAGE = 10


def timeout_minutes(session_timeout: Duration | None) -> float:
    if session_timeout is None:
        return 15
    minutes = checks.whole("session_timeout", session_timeout, "minutes")
    return limits.SESSION_TIMEOUT_MINUTES.check("session_timeout, in minutes,", minutes)


def rule(percentage: float, minutes: float, filters: Sequence[Filter] | None) -> dict[str, Any]:
    limits.SAMPLING_PERCENTAGE.check("sampling_percentage", percentage)
    rendered = [
        checks.instance("Each filter", item, Filter, "Filter(key, operator, value)")._render()
        for item in limits.FILTERS.check("filters", filters)
    ]
    return checks.present(
        samplingConfig={"samplingPercentage": percentage},
        sessionConfig={"sessionTimeoutMinutes": minutes},
        filters=rendered or None,
    )


def namespace(given: str | None) -> str | None:
    name = limits.METRICS_NAMESPACE.optional("metrics_namespace", given)
    if name and name.startswith(("AWS/", ":")):
        raise ConfigurationError(
            f"metrics_namespace {name!r} starts with AWS/ or a colon, which CloudWatch reserves. "
            "Choose another."
        )
    return name


def false_findings(
    data_source: dict[str, Any], output: dict[str, str], evaluator_ids: Collection[str]
) -> set[str]:
    """The validator's rules that this config breaks only in the validator's older schema."""
    source = data_source["cloudWatchLogs"]
    rules = set()
    if "logGroupNamePrefixes" in source:
        rules |= {"F3002", "F3003"}
    if output.keys() & {"resultDestination", "metricsNamespace"}:
        rules.add("F3002")
    if any(id.count(".") > 1 and not is_token(id) for id in evaluator_ids):
        rules.add("F3031")
    if len(evaluator_ids) > 10 or len(source.get("logGroupNames", ())) > 5:
        rules.add("F3032")
    return rules
