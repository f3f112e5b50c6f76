"""OnlineEvaluationConfig, which wires the rest together."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

from aws_cdk import Duration
from aws_cdk import aws_bedrockagentcore as agentcore
from aws_cdk import aws_cloudwatch as cloudwatch
from aws_cdk import aws_iam as iam
from aws_cdk import aws_logs as logs
from constructs import Construct

from . import checks, config_properties, limits
from .bindings import new
from .config_names import name_config
from .context import locate
from .errors import inside
from .evaluators.base import Better, Evaluator, Member
from .evaluators.catalog import as_evaluator, distinct_evaluators
from .filters import Filter
from .findings import acknowledge_newer_region, acknowledge_newer_schema
from .monitoring.alarms import AlarmOptions, Alarms
from .monitoring.metrics import Metrics
from .monitoring.thresholds import Thresholds, divide, not_evaluated
from .monitoring.watched import Watched
from .ordering import DeploymentOrder
from .policies import RolePolicies
from .readers import grant_read
from .results import Results
from .role import ExecutionRole, checked_role, name_if_changeable
from .sources import Source
from .tags import check_tags

if TYPE_CHECKING:
    from typing_extensions import Unpack


class OnlineEvaluationConfig(Construct):
    """Scores a sample of one agent's live sessions, with a role, a results log group and alarms.

    Also takes `AlarmOptions`.

    Args:
        source: The agent's traces.
        evaluators: From 1 to 25: catalog entries, their ids or ARNs, or evaluator constructs.
        name: Unique in the account. By default it is made from the stack's name and the path.
        description: One line of up to 200 characters.
        sampling_percentage: The share of sessions to score, from 0.01 to 100.
        filters: Up to 5 conditions that a session must meet.
        session_timeout: A session is scored once it has been idle this long: from 1 minute to
            24 hours, and 15 minutes by default.
        enabled: False pauses the config, and removes its silence alarm.
        role: A role of your own, from any stack, which is granted what this config needs.
        results: Where results go. By default, `Results.dedicated`.
        metrics_namespace: For the scores, in place of ``Bedrock-AgentCore/Evaluations``.
        replace_on_evaluator_change: Replace the config, rather than update it, when its evaluators
            change. Its name then gets a suffix, and each change starts new score series.
        thresholds: The mean at which to alarm, by evaluator or by ``(evaluator, dimension)``.
            None drops that alarm.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        source: Source,
        evaluators: Sequence[Evaluator | str],
        name: str | None = None,
        description: str | None = None,
        sampling_percentage: float = config_properties.DEFAULT_SAMPLING_PERCENTAGE,
        filters: Sequence[Filter] | None = None,
        session_timeout: Duration | None = None,
        enabled: bool = True,
        role: iam.IRole | iam.Role | None = None,
        results: Results | None = None,
        metrics_namespace: str | None = None,
        replace_on_evaluator_change: bool = False,
        thresholds: Thresholds | None = None,
        **alarm_options: Unpack[AlarmOptions],
    ) -> None:
        super().__init__(scope, id)
        with inside(self):
            checks.keywords(alarm_options, AlarmOptions, OnlineEvaluationConfig.__init__)
            checks.instance("source", source, Source, "Source.from_runtime(runtime)")
            results = Results.dedicated() if results is None else results
            checks.instance("results", results, Results, "Results.in_log_group(group)")
            minutes = config_properties.timeout_minutes(session_timeout)
            namespace = config_properties.namespace(metrics_namespace)

            context, path = locate(self, scope, id)
            self._context, key = context, context.unique_name(path)
            self._members: dict[object, Member] = {}
            joined = self._admit(evaluators, thresholds)
            config_name = name_config(
                context, name, key, self._members.values(), replace_on_evaluator_change
            )
            destination = results._destination(self, context, source, config_name.id_pattern)
            self._role = checked_role(context, role) if role else ExecutionRole(self, "Role")
            self._data_source = source._render()
            self._output = destination.output | checks.present(metricsNamespace=namespace)

            self._resource = new(
                agentcore.CfnOnlineEvaluationConfig,
                self,
                "Resource",
                onlineEvaluationConfigName=config_name.value,
                description=limits.CONFIG_DESCRIPTION.optional("description", description),
                dataSourceConfig=self._data_source,
                evaluators=self._references(),
                evaluationExecutionRoleArn=self._role.role_arn,
                rule=config_properties.rule(sampling_percentage, minutes, filters),
                outputConfig={"cloudWatchConfig": self._output},
                # Left out, this would mean DISABLED.
                executionStatus="ENABLED" if checks.flag("enabled", enabled) else "DISABLED",
            )
            for prerequisite in source._prepare(self, context):
                self._resource.add_resource_dependency(prerequisite)
            self._place = DeploymentOrder.of(context).add_config(self._resource)
            context.check_at_synth(self._check_tags)
            acknowledge_newer_region(self._resource, context)

            role_name = name_if_changeable(self, self._role)
            if role_name and not role:
                context.own_tokens[role_name] = "own role"
            self._policies = RolePolicies(self, context, role_name, self._resource, key)
            self._policies.add(source._permissions(context) + destination.permissions(context))

            self._config_id = self._resource.attr_online_evaluation_config_id
            self._destination = destination
            self._metrics = Metrics(
                self,
                context,
                key=key,
                config_id=self._config_id,
                service_name=source.service_name,
                namespace=namespace,
                groups=destination.groups(self._config_id),
            )
            self._alarms = Alarms(self, self._metrics, minutes, enabled=enabled, **alarm_options)
            self._watched = Watched(
                context, self._metrics, self._alarms, self._members, config_name.family
            )
            self._acknowledged: set[str] = set()
            self._wire(joined)

    @property
    def config_id(self) -> str:
        """The config's id."""
        return self._config_id

    @property
    def config_arn(self) -> str:
        """The config's ARN."""
        return self._resource.attr_online_evaluation_config_arn

    @property
    def role(self) -> iam.IRole:
        """The execution role."""
        return cast(iam.IRole, self._role)

    @property
    def required_policy(self) -> iam.PolicyDocument:
        """All that the role needs, for a role that cannot be changed from here."""
        return iam.PolicyDocument.from_json(self._policies.document)

    @property
    def results_log_group(self) -> logs.ILogGroup | None:
        """The log group of the results, or None if they go to several."""
        groups = self._metrics.groups
        return groups[0].as_construct(self) if len(groups) == 1 else None

    @property
    def alarms(self) -> list[cloudwatch.Alarm]:
        """Its alarms, the added ones included."""
        return list(self._alarms.by_name.values())

    def add_evaluator(
        self, evaluator: Evaluator | str, *, thresholds: Thresholds | None = None
    ) -> None:
        """Add an evaluator, with its permissions and alarms."""
        with inside(self):
            joined = self._admit([evaluator], thresholds)
            self._resource.evaluators = self._references()
            self._wire(joined)

    def metric_score(
        self, evaluator: Evaluator | str, *, dimension: str | None = None
    ) -> cloudwatch.Metric:
        """The hourly mean of a numerical score, dated by the trace."""
        with inside(self):
            return self._metrics.score(self._member(evaluator).score(dimension))

    def metric_label_count(
        self, evaluator: Evaluator | str, label: str, *, dimension: str | None = None
    ) -> cloudwatch.Metric:
        """How often a label was given, per hour. This may add a metric filter."""
        with inside(self):
            return self._metrics.label_count(self._member(evaluator).score(dimension), label)

    def metric_results(self, evaluator: Evaluator | str | None = None) -> cloudwatch.Metric:
        """Results per hour, errors included, of one evaluator or of all."""
        with inside(self):
            return self._metrics.results(None if evaluator is None else self._member(evaluator))

    def metric_errors(self, evaluator: Evaluator | str | None = None) -> cloudwatch.Metric:
        """Failed evaluations per hour, of one evaluator or of all."""
        with inside(self):
            return self._metrics.errors(None if evaluator is None else self._member(evaluator))

    def add_score_alarm(
        self,
        id: str,
        evaluator: Evaluator | str,
        *,
        threshold: float,
        dimension: str | None = None,
        better: Better | None = None,
        window: Duration | None = None,
        min_samples: int | None = None,
    ) -> cloudwatch.Alarm:
        """Alarm when a score's mean is on the bad side of ``threshold``.

        Args:
            better: Which side is good, if not the evaluator's own.
            window: By default, as for the score's default alarm.
            min_samples: By default, as for the score's default alarm.
        """
        with inside(self):
            score = self._member(evaluator).score(dimension)
            return self._alarms.score(id, score, threshold, better, window, min_samples)

    def add_label_alarm(
        self,
        id: str,
        evaluator: Evaluator | str,
        label: str,
        *,
        dimension: str | None = None,
        count: int | None = None,
        share: float | None = None,
        window: Duration | None = None,
    ) -> cloudwatch.Alarm:
        """Alarm when a label is given. Works for categorical scales too.

        Args:
            count: Fire at this many in the window. By default, 1.
            share: Fire instead at this share, from 0 to 1, of ``min_samples`` or more labels.
            window: By default, that of safety alarms for a count, and of quality ones for a share.
        """
        with inside(self):
            score = self._member(evaluator).score(dimension)
            return self._alarms.label(id, score, label, count, share, window)

    def add_volume_alarm(self, id: str, *, max_results_per_day: int) -> cloudwatch.Alarm:
        """Alarm when more evaluations than this ran in 24 hours. Each one is billed."""
        with inside(self):
            return self._alarms.volume(id, max_results_per_day)

    def grant_read_results(self, grantee: Any) -> iam.Grant:
        """Let an ``iam.IGrantable`` read and query the log groups that hold the results."""
        with inside(self):
            named = [(group.name, group.key_arn) for group in self._metrics.groups]
            return grant_read(self, self._metrics.key, grantee, named or self._destination.patterns)

    def _admit(
        self, evaluators: Sequence[Evaluator | str], thresholds: Thresholds | None
    ) -> list[tuple[Member, Thresholds]]:
        added = distinct_evaluators(evaluators, self._members)
        limits.EVALUATORS.check("evaluators", [*self._members, *added])
        shares = divide(thresholds, added)
        members = {evaluator._identity(): evaluator._join(self._context) for evaluator in added}
        self._members.update(members)
        return list(zip(members.values(), shares, strict=True))

    def _wire(self, joined: list[tuple[Member, Thresholds]]) -> None:
        for member, thresholds in joined:
            self._policies.add(member.permissions, moving=member.moving)
            for prerequisite in member.prerequisites:
                self._resource.add_resource_dependency(prerequisite)
            if member.custom:
                DeploymentOrder.of(self._context).take_turns(self._place, member.evaluator_id)
            self._alarms.watch(member, thresholds)
        self._policies.attach()
        ids = [member.evaluator_id for member in self._members.values()]
        rules = config_properties.false_findings(self._data_source, self._output, ids)
        acknowledge_newer_schema(self._resource, sorted(rules - self._acknowledged))
        self._acknowledged = rules

    def _references(self) -> list[Any]:
        return [{"evaluatorId": member.evaluator_id} for member in self._members.values()]

    def _member(self, given: Evaluator | str) -> Member:
        evaluator = as_evaluator(given)
        if evaluator._identity() not in self._members:
            raise not_evaluated("A metric or alarm", evaluator)
        return self._members[evaluator._identity()]

    def _check_tags(self) -> None:
        with inside(self):
            check_tags(self._resource._cfn_properties.get("tags"), limits.CONFIG_TAG_KEY)
