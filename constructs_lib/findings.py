"""Acknowledgements for cdk-nag and for the CDK's template validator."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from aws_cdk import Acknowledgment, Validations
from constructs import IConstruct

from .context import StackContext
from .permissions import Permission
from .tokens import STRING_TOKEN, is_pseudo_parameter, reference_in

# CloudFormation publishes the two AgentCore types here, and the validator says that it does not.
_REGIONS_NEWER_THAN_VALIDATOR = (
    *("ap-south-2", "ap-southeast-5", "ap-southeast-7", "eu-south-1", "eu-south-2"),
    *("us-gov-west-1", "us-west-1"),
)


def acknowledge(scope: IConstruct, rule: str, reason: str) -> None:
    Validations.of(scope).acknowledge(Acknowledgment(id=rule, reason=reason))


def acknowledge_newer_region(resource: IConstruct, context: StackContext) -> None:
    if context.region in _REGIONS_NEWER_THAN_VALIDATOR:
        acknowledge_newer_schema(resource, ["F3006"])


def acknowledge_newer_schema(resource: IConstruct, rules: Iterable[str]) -> None:
    """Set aside validator rules on a resource that uses what the validator's schema lacks."""
    for rule in rules:
        acknowledge(
            resource,
            f"CloudFormation-Validate::{rule}",
            "The validator's copy of the schema predates a feature used here. "
            "constructs_lib checks the current limits itself.",
        )


class WildcardAcknowledger:
    """Acknowledges AwsSolutions-IAM5 for exactly the wildcards that the library grants.

    A finding's id holds the resolved ARN. A reference across stacks takes its final form only
    during synth, while tests often run cdk-nag with no synth at all, so this works at both times.
    """

    def __init__(
        self, scope: IConstruct, context: StackContext, granted: Callable[[], list[Permission]]
    ) -> None:
        self._node, self._context, self._granted = scope.node, context, granted
        self._acknowledged: set[str] = set()
        context.check_at_synth(lambda: self._acknowledge(granted()))

    def acknowledge_now(self) -> None:
        # Resolving a user's Lazy this early would freeze it.
        self._acknowledge(
            permission
            for permission in self._granted()
            if "*" in permission.resource
            and all(
                is_pseudo_parameter(token) or reference_in(token)
                for token in STRING_TOKEN.findall(permission.resource)
            )
        )

    def _acknowledge(self, permissions: Iterable[Permission]) -> None:
        reasons = {p.resource: p.why_wildcard for p in permissions if "*" in p.resource}
        resolved = self._context.stack.resolve(list(reasons))
        rules = {
            rule: reason
            for arn, reason in zip(resolved, reasons.values(), strict=True)
            if (rule := f"Annotation::AwsSolutions-IAM5[Resource::{_as_nag_prints(arn)}]")
            not in self._acknowledged
        }
        if rules:
            # One entry for all: Validations.acknowledge takes a stack trace for each rule.
            self._node.add_metadata(_metadata_key(), rules)
            self._acknowledged.update(rules)


@cache
def _metadata_key() -> str:
    return str(Validations.ACKNOWLEDGED_RULES_METADATA_KEY)


def _as_nag_prints(value: Any) -> str:
    match value:
        case str():
            return value.replace("${", "<").replace("}", ">")
        case {"Fn::Join": [separator, parts]}:
            return str(separator).join(map(_as_nag_prints, parts))
        case {"Fn::GetAtt": [resource, attribute]}:
            return f"<{resource}.{attribute}>"
        case {"Ref": name}:
            return f"<{name}>"
        case {"Fn::ImportValue": inner} | {"Fn::Sub": inner}:
            return _as_nag_prints(inner)
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
