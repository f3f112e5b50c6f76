"""Lets others read a config's results."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from aws_cdk import aws_iam as iam
from constructs import Construct

from . import checks, permissions
from .context import context_of
from .wildcards import acknowledge_wildcards


def grant_read(
    scope: Construct, key: str, grantee: iam.IGrantable, groups: Sequence[tuple[str, str | None]]
) -> iam.Grant:
    """``groups``: each group's name as IAM should match it, and its key."""
    checks.having("grantee", grantee, "grant_principal", "a role, a function or the like")
    context, granted = context_of(scope), []
    holder: object = grantee.grant_principal
    if isinstance(holder, iam.Role) and not isinstance(grantee, iam.Role):
        # A runtime or function waits for its default policy, and the results may wait for it.
        policy = context.shared(
            ("readers", key), lambda: iam.Policy(scope, "Readers", policy_name=f"{key}_readers")
        )
        policy.attach_to_role(holder)
        grantee = holder = policy
    for pattern, key_arn in groups:
        granted += permissions.read_results(context, pattern)
        granted += permissions.use_log_key(context, key_arn, write=False)
    grants = [
        iam.Grant.add_to_principal(
            grantee=grantee,
            actions=statement["Action"],
            resource_arns=statement["Resource"],
            conditions=statement.get("Condition"),
        )
        for statement in permissions.statements(dict.fromkeys(granted))
    ]
    if isinstance(holder, Construct):
        acknowledge_wildcards(holder, context_of(holder), granted)
    return reduce(iam.Grant.combine, grants)
