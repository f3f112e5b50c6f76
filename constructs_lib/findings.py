"""Acknowledgements of findings that are false, or that the library cannot avoid."""

from __future__ import annotations

from collections.abc import Iterable

from aws_cdk import Acknowledgment, Validations
from constructs import IConstruct

from .context import StackContext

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
