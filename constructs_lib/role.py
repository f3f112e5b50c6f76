"""The role that the evaluation service assumes."""

from __future__ import annotations

import json
import re
from typing import Any, cast

from aws_cdk import Stack
from aws_cdk import aws_iam as iam
from constructs import Construct

from . import checks
from .context import StackContext, context_of
from .errors import ConfigurationError
from .permissions import SERVICE_PRINCIPAL
from .tokens import is_token


class ExecutionRole(iam.Role):
    """An ``iam.Role`` that AgentCore may assume, for this account's evaluations only.

    A config makes its own. Make one yourself to name it or to share it between configs; each
    config then adds the permissions that it needs.

    Args:
        role_options: Any keyword of ``iam.Role`` except ``assumed_by``.
    """

    def __init__(self, scope: Construct, id: str, **role_options: Any) -> None:
        context = context_of(scope)
        principal = context.shared(ExecutionRole, lambda: _service_principal(context))
        super().__init__(scope, id, assumed_by=principal, **role_options)


def _service_principal(context: StackContext) -> iam.ServicePrincipal:
    sources = ("evaluator/*", "online-evaluation-config/*")
    return iam.ServicePrincipal(
        SERVICE_PRINCIPAL,
        conditions={
            "StringEquals": {
                "aws:SourceAccount": context.account,
                "aws:ResourceAccount": context.account,
            },
            "ArnLike": {"aws:SourceArn": [context.arn("bedrock-agentcore", s) for s in sources]},
        },
    )


def checked_role(context: StackContext, role: iam.IRole | iam.Role) -> iam.IRole | iam.Role:
    """A user's role, unless the service could not assume it."""
    checks.having("role", role, "role_arn", "an IAM role; import an ARN with Role.from_role_arn")
    checks.having("role", role, "attach_inline_policy", "an L2 role, such as iam.Role")
    context.require_near("The role", role.role_arn, role, any_region=True)
    trust = role.assume_role_policy if isinstance(role, iam.Role) else None
    if trust and not any(map(_may_admit_service, Stack.of(role).resolve(trust)["Statement"])):
        raise ConfigurationError(
            f"The role {role.node.path} does not trust {SERVICE_PRINCIPAL} for evaluation. Use "
            "ExecutionRole, or add that to the role's trust policy before you pass it."
        )
    return role


def _may_admit_service(statement: dict[str, Any]) -> bool:
    principal = statement.get("Principal", {})
    services = principal.get("Service", []) if isinstance(principal, dict) else []
    conditions = statement.get("Condition", {}).items()
    sources = [
        test["aws:SourceArn"]
        for name, test in conditions
        if "Not" not in name and "aws:SourceArn" in test
    ]
    if any(_is_for_other_resources(json.dumps(arns)) for arns in sources):
        return False
    return statement["Effect"] == "Allow" and (
        principal in ("*", {"AWS": "*"})
        or any(
            service == SERVICE_PRINCIPAL or not isinstance(service, str)
            for service in (services if isinstance(services, list) else [services])
        )
    )


def _is_for_other_resources(source_arns: str) -> bool:
    """Such as a runtime's own role, which trusts the service for that runtime alone."""
    kinds = re.findall(r":([a-z-]+)/", source_arns)
    return bool(kinds) and "online-evaluation-config" not in kinds and ':*"' not in source_arns


def name_if_changeable(scope: Construct, role: iam.IRole | iam.Role) -> str | None:
    """The role's name, if a policy may be attached to it."""
    name = role.role_name
    if isinstance(role, iam.Role):
        # Under Role.customize_roles someone else makes the role, so its name is no reference.
        return name if is_token(name) else None
    # The CDK shows whether an import is mutable only by attaching a policy or not.
    probe = iam.Policy(scope, "Probe")
    role.attach_inline_policy(probe)
    attached = Stack.of(scope).resolve(cast(iam.CfnPolicy, probe.node.default_child).roles)
    scope.node.try_remove_child("Probe")
    return name if attached else None
