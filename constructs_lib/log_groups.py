"""A log group that a config reads or writes, however the user named it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

from aws_cdk import aws_logs as logs
from constructs import Construct

from . import checks, limits
from .context import StackContext
from .errors import ConfigurationError
from .keys import key_arn

if TYPE_CHECKING:
    from .keys import Key


@dataclass(frozen=True)
class LogGroup:
    name: str
    key_arn: str | None = None
    construct: logs.ILogGroup | None = None
    resource: logs.CfnLogGroup | None = None
    """Set if this app creates the group."""

    @classmethod
    def of(cls, group: logs.ILogGroup | logs.LogGroup | str, key: Key | None = None) -> LogGroup:
        if isinstance(group, str):
            if group.startswith("#{Token"):
                raise ConfigurationError(
                    "The log groups are a list token, whose length is unknown, so they cannot be "
                    "granted one by one. Pass [Fn.select(0, names), Fn.select(1, names), ...]."
                )
            return cls(limits.LOG_GROUP_NAME.check("The log group name", group), key_arn(key))
        checks.having("A log group", group, "add_metric_filter", "a logs.LogGroup or a name")
        name = limits.LOG_GROUP_NAME.check("The log group name", group.log_group_name)
        resource = group.node.default_child
        if not isinstance(resource, logs.CfnLogGroup):
            return cls(name, key_arn(key), group)
        return cls(name, key_arn(key) or resource.kms_key_id, group, resource)

    def as_construct(self, scope: Construct) -> logs.ILogGroup:
        imported = self.construct or scope.node.try_find_child("Results")
        return cast(
            logs.ILogGroup,
            imported or logs.LogGroup.from_log_group_name(scope, "Results", self.name),
        )

    def require_near(self, context: StackContext) -> None:
        if self.construct:
            context.require_near("The log group", self.construct.log_group_arn, self.construct)

    def require_metrics(self) -> None:
        """Refuse a group from which CloudWatch would extract no scores."""
        group_class = self.resource and self.resource.log_group_class
        if group_class in ("INFREQUENT_ACCESS", "DELIVERY", "ESSENTIALS"):
            raise ConfigurationError(
                f"Results would go to a log group of class {group_class}, and only the STANDARD "
                "class turns them into metrics. Use a STANDARD group, or Results.dedicated()."
            )
