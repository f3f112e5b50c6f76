"""The Lambda function behind a code evaluator."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from aws_cdk import CfnResource, Duration
from constructs import Construct

from .. import checks, limits
from ..arns import Arn
from ..context import StackContext, context_of
from ..errors import ConfigurationError, warn
from ..permissions import SERVICE_PRINCIPAL, Permission, invoke_function
from ..tokens import is_token

if TYPE_CHECKING:
    from aws_cdk import aws_lambda as lambda_

    Function = lambda_.IFunction | lambda_.Function | lambda_.Alias | lambda_.Version

_LAMBDA_DEFAULT_SECONDS = 3


class LambdaTarget:
    """A function, version or alias, made in this app or imported."""

    def __init__(self, what: str, function: Function) -> None:
        from aws_cdk import aws_lambda  # slow to import, so not at the top

        expected = "a Lambda function, version or alias; import an ARN with from_function_arn"
        self._function = checks.having(what, function, "function_arn", expected)
        self._unqualified: Any = getattr(function, "lambda_", function)
        self.arn = limits.LAMBDA_ARN.check("The function's ARN", function.function_arn)
        self.is_own_version = isinstance(function, aws_lambda.Version)
        self._is_own_function = isinstance(self._unqualified, aws_lambda.Function)

    def permissions(self, context: StackContext) -> list[Permission]:
        context.require_near("The function", self.arn, self._function, any_account=True)
        if self.is_own_version and context_of(self._function).root is not context.root:
            raise ConfigurationError(
                f"The version {self._function.node.path} is in another stack. Each release would "
                "change an export that is in use, and fail. Pass an alias instead."
            )
        without_qualifier = ":".join(self._unqualified.function_arn.split(":")[:7])
        return invoke_function(self.arn, without_qualifier)

    def timeout_seconds(self, scope: Construct, given: Duration | None) -> float | None:
        """How long the service should wait. None leaves it at its default of 60 seconds."""
        own: Duration | None = getattr(self._unqualified, "timeout", None)
        own_seconds = own.to_seconds() if own else None
        if given is None:
            if own_seconds is None or is_token(own_seconds):
                return own_seconds
            return min(own_seconds, limits.LAMBDA_TIMEOUT_SECONDS.most)
        seconds = checks.whole("timeout", given, "seconds")
        limits.LAMBDA_TIMEOUT_SECONDS.check("timeout, in seconds,", seconds)
        if self._is_own_function and own_seconds is None:
            own_seconds = _LAMBDA_DEFAULT_SECONDS
        if own_seconds and not is_token(own_seconds) and seconds > own_seconds:
            warn(
                scope,
                "functionTimeout",
                f"The evaluator waits {seconds:g} seconds, but Lambda stops its function after "
                f"{own_seconds:g}. Raise the function's timeout, or leave out the evaluator's.",
            )
        return seconds

    def admit_service(
        self, scope: Construct, context: StackContext, evaluator_arns: str
    ) -> tuple[CfnResource, ...]:
        """Add a resource policy for the service, as AWS's own tools do.

        It lives in the evaluator's stack: ``add_permission`` would put it in the function's, and
        make a cycle.
        """
        from aws_cdk import aws_lambda

        arn = Arn.parse(self.arn)
        if arn and arn.account != context.account and not is_token(arn.account + context.account):
            return ()  # only its own account can do that
        permission = aws_lambda.CfnPermission(
            scope,
            "Permission",
            action="lambda:InvokeFunction",
            function_name=self.arn.removesuffix(":$LATEST"),
            principal=SERVICE_PRINCIPAL,
            source_account=context.account,
            source_arn=evaluator_arns,
        )
        return (permission,)
