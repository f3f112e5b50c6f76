"""Turns a config's permissions into managed policies on its role."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from aws_cdk import CfnResource
from aws_cdk import aws_iam as iam
from constructs import Construct

from . import limits
from .bindings import new
from .context import StackContext
from .errors import ConfigurationError, warn
from .fingerprints import Fingerprinter
from .naming import at_synth
from .permissions import Permission, statements
from .tokens import STRING_TOKEN, is_pseudo_parameter
from .wildcards import acknowledge_wildcards

# Generous guesses at a token's length once deployed. The longest function ARN has 170 characters.
_PSEUDO_PARAMETER_LENGTH, _TOKEN_LENGTH = 25, 256


class RolePolicies:
    """The policies that one config attaches to its role, from the config's own stack."""

    def __init__(
        self,
        scope: Construct,
        context: StackContext,
        role_name: str | None,
        config: CfnResource,
        key: str,
    ) -> None:
        """``role_name`` is None for a role that cannot be changed."""
        self._scope, self._context, self._config, self._key = scope, context, config, key
        self._granted: dict[Permission, None] = {}
        self._policies: list[_Policy] = []
        self._moving = False
        self._role_name = role_name
        if self._role_name is None:
            warn(
                scope,
                "immutableRole",
                "This role cannot be changed from here, so it was granted nothing. "
                "Make sure that it allows what the config's required_policy lists.",
            )

    @property
    def document(self) -> dict[str, Any]:
        return _document(self._granted)

    def add(self, permissions: Iterable[Permission], *, moving: bool = False) -> None:
        """``moving``: one of them names a Lambda version."""
        self._granted.update(dict.fromkeys(permissions))
        self._moving |= moving

    def attach(self) -> None:
        """Bring the policies up to date with what has been added."""
        if self._role_name is None:
            return
        for index, batch in enumerate(_batches(list(self._granted))):
            if index < len(self._policies):
                self._policies[index].refill(batch)
            else:
                self._count_against_quota(self._role_name)
                policy = _Policy(self._scope, self._context, index, self._role_name, batch)
                self._config.add_resource_dependency(policy.resource)
                self._policies.append(policy)
            self._policies[index].name_after_content(self._key, moving=self._moving)

    def _count_against_quota(self, role_name: str) -> None:
        count = self._context.tally("policies", role_name)
        if count > limits.POLICIES_PER_ROLE:
            raise ConfigurationError(
                f"The configs that share this role need more than {limits.POLICIES_PER_ROLE} "
                "managed policies, which is IAM's quota. Leave out role= to give each config its "
                "own, or pass role.without_policy_updates() and grant required_policy yourself."
            )
        if count == limits.POLICIES_PER_ROLE // 2 + 1:
            warn(
                self._scope,
                "crowdedRole",
                f"This role now has {count} of IAM's {limits.POLICIES_PER_ROLE} managed policies. "
                "An old policy stays until its replacement is in use, so a deployment that changes "
                "them all would fail. Give some configs their own role.",
            )


class _Policy:
    """A managed policy whose logical id follows its content.

    CloudFormation then creates the new policy first and deletes the old one last, so a grant
    outlives its use, and a rollback finds it still in place.
    """

    def __init__(
        self,
        scope: Construct,
        context: StackContext,
        index: int,
        role_name: str,
        permissions: list[Permission],
    ) -> None:
        self._context, self._index, self._role_name = context, index, role_name
        self._document = _document(permissions)
        self.resource = new(
            iam.CfnManagedPolicy,
            scope,
            f"Policy{index + 1}",
            policyDocument=self._document,
            roles=[role_name],
        )
        acknowledge_wildcards(self.resource, context, permissions)

    def refill(self, permissions: list[Permission]) -> None:
        self._document = self.resource.policy_document = _document(permissions)
        acknowledge_wildcards(self.resource, self._context, permissions)

    def name_after_content(self, key: str, *, moving: bool) -> None:
        content = (self._document, self._role_name, self._index)

        def logical_id() -> str:
            return f"{key.replace('_', '')}Policy{Fingerprinter(self._context).digest(*content)}"

        late = Fingerprinter(self._context).needs_synth(*content)
        self.resource.override_logical_id(
            at_synth(logical_id, moving=moving) if late else logical_id()
        )


def _document(permissions: Iterable[Permission]) -> dict[str, Any]:
    return {"Version": "2012-10-17", "Statement": statements(permissions)}


def _batches(permissions: list[Permission]) -> list[list[Permission]]:
    """Divide permissions, in order, into policies that IAM will accept."""
    if _fits(permissions):
        return [permissions]
    batches: list[list[Permission]] = [[]]
    for permission in permissions:
        if not _fits([*batches[-1], permission]):
            batches.append([])
        batches[-1].append(permission)
    return batches


def _fits(permissions: list[Permission]) -> bool:
    text = json.dumps(_document(permissions), separators=(",", ":"))
    deployed = STRING_TOKEN.sub(
        lambda token: (
            "x" * (_PSEUDO_PARAMETER_LENGTH if is_pseudo_parameter(token[0]) else _TOKEN_LENGTH)
        ),
        text,
    )
    return len(deployed) <= limits.POLICY_LENGTH
