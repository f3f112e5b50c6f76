"""What the three kinds of custom evaluator share: the resource, and its copies in other stacks."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypedDict

from aws_cdk import Aspects, CfnResource, RemovalPolicy
from constructs import Construct

from .. import checks, limits
from ..context import StackContext, locate
from ..errors import ConfigurationError, inside
from ..findings import acknowledge_newer_region, acknowledge_newer_schema
from ..keys import let_agentcore_decrypt, usable_key_arn
from ..naming import stem_of
from ..permissions import Permission, decrypt_evaluator
from .base import EvaluatorConstruct, Level, Member, Rubric
from .functions import LambdaTarget
from .revisions import RevisedEvaluator

if TYPE_CHECKING:
    from ..keys import Key


class EvaluatorOptions(TypedDict, total=False):
    """Keywords that every custom evaluator takes.

    Args:
        name: The start of its name, up to 39 characters; a hash of the definition follows.
            By default, the construct id.
        description: Up to 200 characters.
        revision: Change it to replace the evaluator, when what changed is known only at deployment.
        removal_policy: With ``RETAIN``, every old revision stays in the account, and going back
            to one needs a new ``revision``. By default they are deleted.
    """

    name: str | None
    description: str | None
    revision: str | int | None
    removal_policy: RemovalPolicy | None


@dataclass(frozen=True)
class Definition:
    """What one kind of custom evaluator makes of its arguments."""

    level: Level
    config: dict[str, Any]
    rubrics: Mapping[str | None, Rubric]
    permissions: Callable[[StackContext], list[Permission]]
    key: Key | None = None
    function: LambdaTarget | None = None
    ground_truth: tuple[str, ...] = ()
    """The placeholders that keep it from running online."""


class CustomEvaluator(EvaluatorConstruct):
    """The base of `LlmEvaluator`, `DerivedEvaluator` and `CodeEvaluator`."""

    def _create(
        self, scope: Construct, id: str, definition: Definition, options: EvaluatorOptions
    ) -> None:
        checks.keywords(options, EvaluatorOptions, type(self).__init__)
        name, description = options.get("name"), options.get("description")
        revision, removal_policy = options.get("revision"), options.get("removal_policy")
        if revision is not None:
            if not isinstance(revision, (str, int)):
                raise checks.wrong_type("revision", revision, "a string or an int")
            revision = str(revision)
        if removal_policy is not None:
            checks.instance("removal_policy", removal_policy, RemovalPolicy, "RemovalPolicy.RETAIN")
        self._definition, self._revision = definition, revision
        self._removal_policy = removal_policy
        self._stem = limits.NAME_STEM.optional("name", name) or stem_of(id, 39)
        self._home, self._path = locate(self, scope, id)
        properties = checks.present(
            evaluatorConfig=definition.config,
            level=definition.level.value,
            description=limits.EVALUATOR_DESCRIPTION.optional("description", description),
            kmsKeyArn=usable_key_arn(self._home, definition.key),
        )
        key = self._home.local_path(self._path)
        self._resource, self._member = self._deploy(self, self._path, self._home, key, properties)

    @property
    def level(self) -> Level:
        """What it scores."""
        return self._definition.level

    def _identity(self) -> object:
        return self

    def _join(self, context: StackContext) -> Member:
        if placeholders := self._definition.ground_truth:
            raise ConfigurationError(
                f"{self._path} uses {{{placeholders[0]}}}, which needs ground truth that live "
                "traffic does not have. Remove that placeholder, or run the evaluator on demand."
            )
        if context is self._home:
            return self._member
        return context.shared(self, lambda: self._copy_into(context))

    def _copy_into(self, context: StackContext) -> Member:
        """An export in use cannot change, so another stack gets an evaluator of its own."""
        key = self._home.path_seen_from(context, self._path)
        scope = Construct(context.stack, f"CopyOf {key}")
        usable_key_arn(context, self._definition.key)
        properties, _ = self._resource._definition()
        copy, member = self._deploy(scope, scope.node.path, context, key, properties)
        for path, value in self._resource._overrides:
            copy.add_override(path, value)
        for applied in Aspects.of(self).applied:  # such as Tags.of(evaluator)
            Aspects.of(scope).add(applied.aspect, priority=applied.priority)

        def require_same() -> None:
            if copy._differs_from(self._resource):
                raise ConfigurationError(
                    f"{self._path} differs from its copy {scope.node.path}. Change an evaluator "
                    "before you pass it to a config in another stack."
                )

        context.check_at_synth(require_same)
        return member

    def _deploy(
        self,
        scope: Construct,
        path: str,
        context: StackContext,
        key: str,
        properties: Mapping[str, Any],
    ) -> tuple[RevisedEvaluator, Member]:
        definition, function = self._definition, self._definition.function
        needed = definition.permissions(context) + decrypt_evaluator(properties.get("kmsKeyArn"))
        moving = function is not None and function.is_own_version
        resource = RevisedEvaluator(
            scope,
            context,
            path=path,
            stem=self._stem,
            revision=self._revision,
            moving=moving,
            properties=properties,
        )
        if self._removal_policy:
            resource.apply_removal_policy(self._removal_policy)
        acknowledge_newer_region(resource, context)
        acknowledge_newer_schema(resource, _false_findings(definition.config))

        # A pattern, because these come before the evaluator and serve all of its revisions.
        revisions = context.arn("bedrock-agentcore", f"evaluator/{self._stem}_*")
        if definition.key:
            let_agentcore_decrypt(context, definition.key, revisions)
        first: tuple[CfnResource, ...] = ()
        if function:
            first = function.admit_service(scope, context, revisions)
        for prerequisite in first:
            resource.add_resource_dependency(prerequisite)

        def check() -> None:
            with inside(scope):
                resource._check()

        context.check_at_synth(check)
        return resource, Member(
            key,
            resource.attr_evaluator_id,
            resource.attr_evaluator_arn,
            resource._name,
            definition.rubrics,
            stem=self._stem,
            custom=True,
            permissions=tuple(needed),
            prerequisites=first,
            moving=moving,
        )


def _false_findings(config: dict[str, Any]) -> list[str]:
    text = json.dumps(config)  # in which a prompt's own quotes are escaped
    if '"derived":' in text or '"multiDimensional":' in text:
        return ["F3002", "F3018"]
    return ["F3002"] if '"stopSequences":' in text else []
