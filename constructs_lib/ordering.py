"""The order in which a stack's configs deploy."""

from __future__ import annotations

import bisect
from collections import defaultdict

from aws_cdk import CfnResource

from .context import StackContext


class DeploymentOrder:
    """Dependencies between a stack's configs, and from them to account-level set-up."""

    def __init__(self) -> None:
        self._configs: list[CfnResource] = []
        self._prerequisites: list[CfnResource] = []
        self._users: defaultdict[str, list[int]] = defaultdict(list)

    @classmethod
    def of(cls, context: StackContext) -> DeploymentOrder:
        return context.shared("order", cls)

    def add_config(self, config: CfnResource) -> int:
        """Return the config's place in the order."""
        for prerequisite in self._prerequisites:
            config.add_resource_dependency(prerequisite)
        self._configs.append(config)
        return len(self._configs) - 1

    def add_prerequisite(self, prerequisite: CfnResource) -> None:
        for config in self._configs:
            config.add_resource_dependency(prerequisite)
        self._prerequisites.append(prerequisite)

    def take_turns(self, place: int, evaluator_id: str) -> None:
        """Chain the configs that use a custom evaluator: side by side, they conflict.

        The later config always waits for the earlier, so no two chains can form a cycle.
        """
        users = self._users[evaluator_id]
        index = bisect.bisect(users, place)
        users.insert(index, place)
        if index > 0:
            self._configs[place].add_resource_dependency(self._configs[users[index - 1]])
        if index + 1 < len(users):
            self._configs[users[index + 1]].add_resource_dependency(self._configs[place])
