"""The three kinds of custom evaluator."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from aws_cdk import Duration
from constructs import Construct

from .. import checks
from ..errors import ConfigurationError, inside, warn
from .base import Better, Evaluator, Level, Rubric
from .catalog import Managed, as_evaluator
from .custom import CustomEvaluator, Definition, EvaluatorOptions
from .functions import LambdaTarget
from .judges import BedrockJudge, MantleJudge, vetted
from .prompts import Placeholders, read_instructions
from .scales import Scale

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ..keys import Key
    from .functions import Function


class LlmEvaluator(CustomEvaluator):
    """A model that rates by your instructions. Also takes `EvaluatorOptions`.

    Args:
        level: What it scores, which decides the placeholders that it may use.
        instructions: The prompt, or a ``pathlib.Path`` to a UTF-8 file. It needs at least one
            placeholder, such as ``{context}``. The service adds the output format.
        scale: The ratings to choose from.
        judge: The model.
        extra_placeholders: Names in braces to allow besides those that the library knows.
        encryption_key: Encrypts the instructions and the scale.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        level: Level,
        instructions: str | os.PathLike[str],
        scale: Scale,
        judge: BedrockJudge | MantleJudge,
        extra_placeholders: Sequence[str] | None = None,
        encryption_key: Key | None = None,
        **options: Unpack[EvaluatorOptions],
    ) -> None:
        super().__init__(scope, id)
        with inside(self):
            checks.instance("level", level, Level, "Level.TRACE")
            checks.instance("scale", scale, Scale, "Scale.QUALITY_1_TO_5")
            extra = [
                checks.Text().check("An extra placeholder", name).strip("{}")
                for name in checks.listed("extra_placeholders", extra_placeholders)
            ]
            text = read_instructions(instructions)
            placeholders = Placeholders(level, extra)
            placeholders.scan("The instructions", text, required=True)
            for dimension in scale._dimensions:
                what = f"The instructions of dimension {dimension.name}"
                placeholders.scan(what, dimension.instruction, required=False)
            if placeholders.doubled:
                warn(
                    self,
                    "doubledBraces",
                    f"The instructions have {{{{{placeholders.doubled[0]}}}}}. Placeholders take "
                    "single braces, and AWS does not say what double ones do.",
                )
            config = {
                "instructions": text,
                "ratingScale": scale._render(),
                "modelConfig": vetted(self, judge)._render(),
            }
            definition = Definition(
                level,
                {"llmAsAJudge": config},
                scale._rubrics(),
                judge._permissions,
                key=encryption_key,
                ground_truth=tuple(placeholders.ground_truth),
            )
            self._create(scope, id, definition, options)


class DerivedEvaluator(CustomEvaluator):
    """A managed evaluator's prompt and scale, on your own model. Also takes `EvaluatorOptions`.

    Its level, labels, direction and default alarm are those of the base.

    Args:
        base: A built-in or third-party evaluator, or its id.
        judge: The model.
        encryption_key: Encrypts the evaluator.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        base: Evaluator | str,
        judge: BedrockJudge | MantleJudge,
        encryption_key: Key | None = None,
        **options: Unpack[EvaluatorOptions],
    ) -> None:
        super().__init__(scope, id)
        with inside(self):
            managed = as_evaluator(base)
            if not isinstance(managed, Managed) or managed._needs_ground_truth():
                raise ConfigurationError(
                    f"{managed._label()} cannot be a base. Choose a built-in or third-party "
                    "evaluator that is judged by a model."
                )
            config = {
                "baseEvaluatorId": managed.evaluator_id,
                "modelConfig": vetted(self, judge)._render(),
            }
            definition = Definition(
                managed.level,
                {"derived": config},
                {None: managed._rubric},
                judge._permissions,
                key=encryption_key,
            )
            self._create(scope, id, definition, options)


class CodeEvaluator(CustomEvaluator):
    """A Lambda function that scores. Also takes `EvaluatorOptions`.

    It declares no scale, so it gets a quality alarm only through a config's ``thresholds``.

    Args:
        level: What it scores.
        function: A function, version or alias in the same Region. Each new version makes a new
            evaluator; new code behind a function or an alias does not.
        timeout: Up to 5 minutes. By default the function's own, or 60 seconds if it sets none.
        better: Which way its values are good.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        level: Level,
        function: Function,
        timeout: Duration | None = None,
        better: Better = Better.HIGH,
        **options: Unpack[EvaluatorOptions],
    ) -> None:
        super().__init__(scope, id)
        with inside(self):
            target = LambdaTarget("function", function)
            config = checks.present(
                lambdaArn=target.arn, lambdaTimeoutInSeconds=target.timeout_seconds(self, timeout)
            )
            definition = Definition(
                checks.instance("level", level, Level, "Level.TRACE"),
                {"codeBased": {"lambdaConfig": config}},
                {None: Rubric(checks.instance("better", better, Better, "Better.LOW"))},
                target.permissions,
                function=target,
            )
            self._create(scope, id, definition, options)
