"""What runs when an alarm changes state."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import jsii
from aws_cdk import aws_cloudwatch as cloudwatch
from aws_cdk.aws_cloudwatch_actions import LambdaAction, SnsAction
from constructs import Construct

from .. import checks, limits
from ..context import StackContext

Action = cloudwatch.IAlarmAction | SnsAction | LambdaAction


def checked_actions(what: str, given: Sequence[Action] | None, context: StackContext) -> list[Any]:
    actions = limits.ALARM_ACTIONS.check(what, given)
    for action in actions:
        checks.having(f"Each of {what}", action, "bind", "an action, such as SnsAction(topic)")
    return [_BoundOnce(a, context) if isinstance(a, LambdaAction) else a for a in actions]


@jsii.implements(cloudwatch.IAlarmAction)
class _BoundOnce:
    """A LambdaAction with one permission for all of the account's alarms.

    With one for each alarm, their ids collide, a function in another stack is a cycle, and a few
    agents fill the function's policy.
    """

    def __init__(self, action: LambdaAction, context: StackContext) -> None:
        stack, arn = context.stack, context.arn("cloudwatch", "alarm:*")
        any_alarm = context.shared(
            "any alarm", lambda: cloudwatch.Alarm.from_alarm_arn(stack, "AnyEvaluationAlarm", arn)
        )
        self._config = context.shared(action, lambda: action.bind(stack, any_alarm))

    def bind(self, scope: Construct, alarm: cloudwatch.IAlarm) -> cloudwatch.AlarmActionConfig:
        return self._config
