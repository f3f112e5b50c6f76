"""An evaluator resource whose name follows its definition.

The service locks an evaluator in use. A new name makes CloudFormation create the edited one,
repoint the configs and delete the old one, all in one deployment.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from aws_cdk import aws_bedrockagentcore as agentcore
from constructs import Construct

from ..context import StackContext
from ..errors import ConfigurationError, warn
from ..fingerprints import Fingerprinter
from ..naming import at_synth


class RevisedEvaluator(agentcore.CfnEvaluator):
    """A CfnEvaluator named ``<stem>_<hash>``.

    Its methods for the library start with an underscore, so that none overrides one of the CDK's.
    """

    def __init__(
        self,
        scope: Construct,
        context: StackContext,
        *,
        path: str,
        stem: str,
        revision: str | int | None,
        moving: bool,
        properties: Mapping[str, Any],
    ) -> None:
        self._scope, self._context, self._stem, self._moving = scope, context, stem, moving
        self._revision = revision
        self._place = (context.name, context.local_path(path))
        self._overrides: list[tuple[str, Any]] = []
        self._fingerprinter = Fingerprinter(context)
        self._hash: str | None = None
        self._hashing = False
        self._name = at_synth(self._take_name, moving=moving)
        super().__init__(
            scope,
            "Resource",
            evaluator_name=self._name,
            evaluator_config=properties["evaluatorConfig"],
            level=properties["level"],
            description=properties.get("description"),
            kms_key_arn=properties.get("kmsKeyArn"),
        )

    def add_override(self, path: str, value: Any) -> None:
        # Every other override method ends here, and the CDK has no way to read them back.
        self._overrides.append((path, value))
        super().add_override(path, value)

    def _definition(self) -> tuple[dict[str, Any], list[tuple[str, Any]]]:
        """All that the service locks: the properties and their overrides, less the tags."""
        properties = dict(self._cfn_properties)
        properties.pop("tags", None)
        if properties.pop("evaluatorName") != self._name or any(
            path == "Properties.EvaluatorName" for path, _ in self._overrides
        ):
            raise ConfigurationError(
                "EvaluatorName was overridden, which would stop edits from deploying and leave "
                "the alarms on another metric. Pass name= instead."
            )
        overrides = [
            (path, value)
            for path, value in self._overrides
            if path.split(".")[0] == "Properties" and path.split(".")[1:2] != ["Tags"]
        ]
        return properties, overrides

    def _current_hash(self) -> str:
        if self._moving:
            self._fingerprinter = Fingerprinter(self._context)
        return self._fingerprinter.digest(self._place, self._revision, *self._definition())

    def _take_name(self) -> str:
        if self._hashing:
            # The function's environment holds this name, and its version's id hashes that.
            return self._stem
        self._hashing = True
        try:
            self._hash = self._current_hash()
        finally:
            self._hashing = False
        return f"{self._stem}_{self._hash}"

    def _check_name(self) -> None:
        """Call this at synth, once every escape hatch and aspect has had its turn."""
        if not self._moving and self._hash not in (None, self._current_hash()):
            raise ConfigurationError(
                "The evaluator was changed after its name had been resolved, so the change would "
                "meet the service's lock. Make the change before any stack.resolve() or synth."
            )
        if self._fingerprinter.saw_deploy_time_value and self._revision is None:
            warn(
                self._scope,
                "deployTimeValue",
                "Part of this evaluator is known only at deployment. If that part changes, the "
                "name will not, and the service will refuse to update an evaluator in use. "
                "Pass revision=, and change it whenever that value changes.",
            )

    def _differs_from(self, other: RevisedEvaluator) -> bool:
        hash_of = Fingerprinter(self._context).digest
        return hash_of(self._definition()) != hash_of(other._definition())
