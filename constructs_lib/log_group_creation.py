"""Creates a runtime's log group if the runtime has not done so yet."""

from __future__ import annotations

from typing import cast

from aws_cdk import CfnResource
from aws_cdk import aws_iam as iam
from constructs import Construct

from .context import StackContext
from .findings import acknowledge
from .permissions import create_log_group, statements
from .wildcards import acknowledge_wildcards


def ensure_log_group(scope: Construct, context: StackContext, name: str) -> CfnResource:
    """The stack's one resource that makes sure of this group.

    AWS::Logs::LogGroup will not do: it fails on a group that exists, and the runtime owns this one.
    """
    return context.shared((ensure_log_group, name), lambda: _create(scope, context, name))


def _create(scope: Construct, context: StackContext, name: str) -> CfnResource:
    from aws_cdk import custom_resources  # slow to import, and rarely needed

    granted = create_log_group(context, name)
    call = custom_resources.AwsCustomResource(
        scope,
        "SourceLogGroup",
        resource_type="Custom::EnsureLogGroup",
        on_update=custom_resources.AwsSdkCall(
            service="cloudwatch-logs",
            action="CreateLogGroup",
            parameters={"logGroupName": name},
            physical_resource_id=custom_resources.PhysicalResourceId.of(name),
            ignore_error_codes_matching="ResourceAlreadyExistsException",
        ),
        policy=custom_resources.AwsCustomResourcePolicy.from_statements(
            [iam.PolicyStatement.from_json(statement) for statement in statements(granted)]
        ),
        install_latest_aws_sdk=False,
    )
    acknowledge_wildcards(call, context, granted)
    acknowledge(
        cast(Construct, call.grant_principal),
        "AwsSolutions-IAM4[Policy::arn:<AWS::Partition>:iam::aws:policy/service-role/"
        "AWSLambdaBasicExecutionRole]",
        "The CDK's own provider function uses this policy to write its logs.",
    )
    return cast(CfnResource, call.node.find_child("Resource").node.default_child)
