"""A custom evaluator that was made elsewhere."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from constructs import Construct

from .. import checks, limits
from ..arns import id_in
from ..context import StackContext, context_of
from ..errors import ConfigurationError, inside
from ..keys import usable_key_arn
from ..naming import name_in_id
from ..permissions import decrypt_evaluator
from .base import Better, EvaluatorConstruct, Member, Rubric
from .catalog import is_managed_id
from .functions import LambdaTarget
from .judges import BedrockJudge, Judge, MantleJudge, vetted

if TYPE_CHECKING:
    from ..keys import Key
    from .functions import Function


class ExistingEvaluator(EvaluatorConstruct):
    """A custom evaluator that was made elsewhere. A config that uses it locks it.

    Its scale is not known, so it gets a quality alarm only through a config's ``thresholds``.

    Args:
        evaluator_id: Its id or ARN.
        invokes: The judge or function that it calls, from which the role's grant is derived.
        encryption_key: Its key, if it has one.
        better: Which way its values are good.
        dimensions: The names of its dimensions, if it has several: each is a metric of its own.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        evaluator_id: str,
        invokes: BedrockJudge | MantleJudge | Function,
        encryption_key: Key | None = None,
        better: Better = Better.HIGH,
        dimensions: Sequence[str] | None = None,
    ) -> None:
        super().__init__(scope, id)
        with inside(self):
            self._given = checks.Text().check("evaluator_id", evaluator_id)
            if is_managed_id(evaluator_id):
                raise ConfigurationError(
                    f"{evaluator_id} is a managed evaluator. Put it straight into evaluators."
                )
            self._id = limits.CUSTOM_EVALUATOR_ID.check("evaluator_id", id_in(evaluator_id))
            self._permissions = (
                vetted(self, invokes)._permissions
                if isinstance(invokes, Judge)
                else LambdaTarget("invokes, if it is no judge,", invokes).permissions
            )
            self._key = encryption_key
            rubric = Rubric(checks.instance("better", better, Better, "Better.LOW"))
            self._rubrics: dict[str | None, Rubric] = {
                limits.NAME.check("The dimension name", name): rubric
                for name in checks.listed("dimensions", dimensions)
            } or {None: rubric}
            self._home = context_of(self)
            self._member = self._join(self._home)

    def _identity(self) -> object:
        return self._id

    def _join(self, context: StackContext) -> Member:
        context.require_near(f"The evaluator {self._given}", self._given)
        key_arn = usable_key_arn(context, self._key)
        return Member(
            self._home.path_seen_from(context, self.node.path),
            self._id,
            context.arn("bedrock-agentcore", f"evaluator/{self._id}"),
            name_in_id(self._id),
            self._rubrics,
            custom=True,
            permissions=(*self._permissions(context), *decrypt_evaluator(key_arn)),
        )
