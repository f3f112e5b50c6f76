"""A config's metrics: the service's own scores, and counts made by metric filters."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from aws_cdk import Duration
from aws_cdk import aws_cloudwatch as cloudwatch
from aws_cdk import aws_logs as logs
from constructs import Construct

from .. import checks, limits
from ..bindings import new
from ..context import StackContext
from ..errors import ConfigurationError, suggestion
from ..evaluators.base import Member, Score
from ..log_groups import LogGroup
from ..naming import digest
from ..tokens import is_token
from . import filter_patterns

HOUR = 3600
SERVICE_NAMESPACE = "Bedrock-AgentCore/Evaluations"
COUNTS_NAMESPACE = "OnlineEvaluation/Counts"
SERVICE_DIMENSION, CONFIG_DIMENSION = "service.name", "onlineEvaluationConfigId"
EVALUATOR_DIMENSION = "Evaluator"
_DIMENSION_VALUE = checks.Text(1, 255)  # the CDK's limit, one less than AgentCore's


@cache
def duration(seconds: float) -> Duration:
    return Duration.seconds(seconds)


class Metrics:
    """Counts are named after ``key``, not the config's id, so they outlast a replacement."""

    def __init__(
        self,
        scope: Construct,
        context: StackContext,
        *,
        key: str,
        config_id: str,
        service_name: str,
        namespace: str | None,
        groups: Sequence[LogGroup],
    ) -> None:
        self._scope, self._context = scope, context
        self.key, self.config_id, self.service_name = key, config_id, service_name
        self.namespace = namespace or SERVICE_NAMESPACE
        self.groups = groups
        self._filtered: set[str] = set()

    def score(
        self,
        score: Score,
        statistic: str = "Average",
        period: float = HOUR,
        label: str | None = None,
    ) -> cloudwatch.Metric:
        if not score.rubric.numerical:
            raise ConfigurationError(
                f"{score.title} has a categorical scale, which publishes no score. Count its "
                "labels with metric_label_count or add_label_alarm, or make the scale numerical."
            )
        _DIMENSION_VALUE.check("To be a metric's dimension, the service name", self.service_name)
        dimensions = {SERVICE_DIMENSION: self.service_name, CONFIG_DIMENSION: self.config_id}
        return new(
            cloudwatch.Metric,
            namespace=self.namespace,
            metricName=score.name,
            dimensionsMap=dimensions if label is None else {"label": label, **dimensions},
            statistic=statistic,
            period=duration(period),
        )

    def label_count(self, score: Score, label: str, period: float = HOUR) -> cloudwatch.Metric:
        _check_label(score, label)
        if _is_a_dimension(score, label):
            # Not Sum: the labels that matter most, such as Harmful, have the value 0.
            return self.score(score, "SampleCount", period, label)
        return self._filtered_labels(score, label, period)

    def label_total(self, score: Score, label: str, period: float) -> cloudwatch.Metric:
        """All of a score's labels, on the same clock as `label_count` of this label."""
        if _is_a_dimension(score, label):
            return self.score(score, "SampleCount", period)
        return self._filtered_labels(score, None, period)

    def results(self, member: Member | None = None, period: float = HOUR) -> cloudwatch.Metric:
        return self._count(self.count_results(by_evaluator=member is not None), period, member)

    def errors(self, member: Member | None = None, period: float = HOUR) -> cloudwatch.Metric:
        return self._count(self.count_errors(by_evaluator=member is not None), period, member)

    def count_results(self, *, by_evaluator: bool) -> str:
        """Make sure that results are counted, and return the metric's name."""
        pattern = filter_patterns.results if by_evaluator else filter_patterns.any_result
        return self._filter("Results", pattern(self.config_id), by_evaluator=by_evaluator)

    def count_errors(self, *, by_evaluator: bool) -> str:
        """Make sure that errors are counted, and return the metric's name."""
        pattern = filter_patterns.errors(self.config_id)
        return self._filter("Errors", pattern, by_evaluator=by_evaluator)

    def _filtered_labels(self, score: Score, label: str | None, period: float) -> cloudwatch.Metric:
        if is_token(label):
            raise ConfigurationError(
                f"A label of {score.title} goes into a filter pattern, where a token could not be "
                "escaped. Pass the label as a plain string."
            )
        pattern = filter_patterns.labels(self.config_id, score.name, label)
        regex = filter_patterns.needs_regex(label or "")
        name = self._filter(f"Label{digest(score.title, label)}", pattern, regex=regex)
        return self._count(name, period)

    def _filter(
        self, what: str, pattern: str, *, by_evaluator: bool = False, regex: bool = False
    ) -> str:
        id, metric_name = what + "ByEvaluator" * by_evaluator, f"{self.key}/{what}"
        if id in self._filtered:
            return metric_name
        if not self.groups:
            raise ConfigurationError(
                "Results go to log groups that are known only by prefix, so no metric filter can "
                "count them. Use Results.dedicated()."
            )
        transformation: dict[str, object] = {
            "metricNamespace": COUNTS_NAMESPACE,
            "metricName": metric_name,
            "metricValue": "1",
        }
        if by_evaluator:
            # One filter serves all evaluators, and the ARN covers all dimensions of each.
            dimension = {"key": EVALUATOR_DIMENSION, "value": filter_patterns.EVALUATOR_ARN}
            transformation["dimensions"] = [dimension]
        for index, group in enumerate(self.groups):
            self._count_against_quota(group, "metric filters", limits.FILTERS_PER_LOG_GROUP)
            if regex:
                kind = "metric filters for labels with a *"
                self._count_against_quota(group, kind, limits.REGEX_FILTERS_PER_LOG_GROUP)
            new(
                logs.CfnMetricFilter,
                self._scope,
                f"{id}Filter{index or ''}",
                logGroupName=group.name,
                filterPattern=pattern,
                metricTransformations=[transformation],
            )
        self._filtered.add(id)
        return metric_name

    def _count_against_quota(self, group: LogGroup, kind: str, most: int) -> None:
        if self._context.tally(kind, group.name) > most:
            raise ConfigurationError(
                f"The results log group would have more than {most} {kind}, which is CloudWatch's "
                "limit. Give each config its own group with Results.dedicated(), or count less."
            )

    def _count(self, name: str, period: float, member: Member | None = None) -> cloudwatch.Metric:
        return new(
            cloudwatch.Metric,
            namespace=COUNTS_NAMESPACE,
            metricName=name,
            dimensionsMap={EVALUATOR_DIMENSION: member.arn} if member else None,
            statistic="Sum",
            period=duration(period),
        )


def _check_label(score: Score, label: str) -> None:
    limits.LABEL.check("The label", label)
    labels = score.rubric.labels
    if labels == ():
        raise ConfigurationError(
            f"{score.title} gives its score as its label, so there is none to count. "
            "Use metric_score or add_score_alarm."
        )
    if labels and label not in labels and not is_token(label):
        raise ConfigurationError(
            f"{score.title} has no label {label!r}. {suggestion(label, labels)}"
        )


def _is_a_dimension(score: Score, label: str) -> bool:
    """Whether the service's own metric surely counts it: dimension values must be ASCII."""
    declared = score.rubric.numerical and score.rubric.labels is not None
    return declared and label.isascii() and label.isprintable()
