"""Lets others read a config's results."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from aws_cdk import aws_iam as iam
from constructs import Construct

from . import checks, permissions
from .context import StackContext, context_of
from .wildcards import acknowledge_wildcards


def grant_read(
    context: StackContext, grantee: iam.IGrantable, groups: Sequence[tuple[str, str | None]]
) -> iam.Grant:
    """``groups``: each group's name as IAM should match it, and its key."""
    checks.having("grantee", grantee, "grant_principal", "a role, a function or the like")
    granted = []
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
    principal = grantee.grant_principal
    if isinstance(principal, Construct):
        acknowledge_wildcards(principal, context_of(principal), granted)
    return reduce(iam.Grant.combine, grants)
