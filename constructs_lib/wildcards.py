"""Acknowledges cdk-nag's AwsSolutions-IAM5 for exactly the wildcards that the library grants.

A finding's id holds the resolved ARN. A reference across stacks takes its final form only during
synth, while tests often run cdk-nag with no synth at all, so this happens at both times.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

from aws_cdk import Validations
from constructs import IConstruct, Node

from .context import StackContext
from .permissions import Permission
from .tokens import STRING_TOKEN, is_pseudo_parameter, pseudo_parameter_name, reference_in


class _Grant(NamedTuple):
    node: Node
    reasons: dict[str, str]
    """By ARN."""
    acknowledged: set[str]


def acknowledge_wildcards(
    scope: IConstruct, context: StackContext, permissions: Iterable[Permission]
) -> None:
    reasons = {p.resource: p.why_wildcard for p in permissions if "*" in p.resource}
    grant = _Grant(scope.node, reasons, set())
    context.shared("wildcards", lambda: _again_at_synth(context)).append(grant)
    # Only references for now: resolving a user's Lazy this early would freeze it.
    references = [t for t in _tokens([grant]) if t in context.own_tokens or reference_in(t)]
    _acknowledge([grant], context, references)


def _again_at_synth(context: StackContext) -> list[_Grant]:
    grants: list[_Grant] = []
    context.check_at_synth(lambda: _acknowledge(grants, context, _tokens(grants)))
    return grants


def _tokens(grants: list[_Grant]) -> list[str]:
    found = STRING_TOKEN.findall(" ".join(arn for grant in grants for arn in grant.reasons))
    return [token for token in dict.fromkeys(found) if not is_pseudo_parameter(token)]


def _acknowledge(grants: list[_Grant], context: StackContext, tokens: list[str]) -> None:
    values = context.stack.resolve(tokens) if tokens else []
    printed = dict(zip(tokens, map(_as_nag_prints, values), strict=True))

    def print_token(token: str) -> str:
        if is_pseudo_parameter(token):
            return f"<AWS::{pseudo_parameter_name(token)}>"
        return printed.get(token, "<unknown>")

    for node, reasons, acknowledged in grants:
        arns = (STRING_TOKEN.sub(lambda token: print_token(token[0]), arn) for arn in reasons)
        rules = (f"Annotation::AwsSolutions-IAM5[Resource::{arn}]" for arn in arns)
        pairs = zip(rules, reasons.values(), strict=True)
        if new := {rule: reason for rule, reason in pairs if rule not in acknowledged}:
            # One entry for all: Validations.acknowledge takes a stack trace for each rule.
            node.add_metadata(_metadata_key(), new)
            acknowledged.update(new)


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
