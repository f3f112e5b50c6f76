"""What the library knows about a stack, asked of Node once and then kept."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import jsii
from aws_cdk import Stack, Stage
from constructs import IConstruct, IValidation

from .arns import Arn
from .errors import ConfigurationError
from .naming import digest, stem_of
from .tokens import STRING_TOKEN, is_pseudo_parameter, is_token

T = TypeVar("T")

_contexts: dict[str, StackContext] = {}
_paths: dict[str, str] = {}
_tallies: dict[str, Counter[Hashable]] = {}


def _identity(construct: Any) -> str:
    # An object made in Node gets a new Python proxy each time, so `is` cannot compare them.
    return str(construct.__jsii_ref__.ref)


def context_of(scope: IConstruct) -> StackContext:
    identity = _identity(scope)
    if identity not in _contexts:
        stack = scope if isinstance(scope, Stack) else Stack.of(scope)
        is_stack = _identity(stack) == identity
        _contexts[identity] = StackContext(stack) if is_stack else context_of(stack)
    return _contexts[identity]


def locate(construct: IConstruct, scope: IConstruct, id: str) -> tuple[StackContext, str]:
    """A new construct's context and path, worked out from its scope's to save round trips."""
    parent, identity = _identity(scope), _identity(construct)
    if parent not in _paths:
        _paths[parent] = scope.node.path
    _contexts[identity] = context_of(scope)
    _paths[identity] = _paths[parent] + "/" + re.sub("[/\n]", "--", id)
    return _contexts[identity], _paths[identity]


class StackContext:
    """A stack's environment, and the state that the library's constructs in it share."""

    def __init__(self, stack: Stack) -> None:
        node, parent = stack.node, stack.nested_stack_parent
        self.stack = stack
        self.partition, self.region, self.account = stack.partition, stack.region, stack.account
        self.root: StackContext = context_of(parent).root if parent else self
        self.name: str = self.root.name if parent else stack.stack_name
        self._path = node.path
        self.address = (self.name, self.local_path(self._path))
        self._stage = _identity(Stage.of(stack))
        self._tally = _tallies.setdefault(_identity(node.root), Counter())
        self._shared: dict[Hashable, Any] = {}
        self.own_tokens: dict[str, object] = {}
        """What the references to the library's own resources stand for, known without Node."""
        self._validation = _Validation()
        node.add_validation(self._validation)

    def arn(self, service: str, resource: str) -> str:
        return str(Arn(self.partition, service, self.region, self.account, resource))

    def local_path(self, path: str) -> str:
        """A path as logical ids see it: from the root stack down, and less any "Default"."""
        local = path[len(self.root._path) :].lstrip("/")
        return "/".join(part for part in local.split("/") if part != "Default") or local

    def path_seen_from(self, other: StackContext, path: str) -> str:
        """A path in this stack, as short as it can be and still be unique in ``other``."""
        local = self.local_path(path)
        return local if other.root is self.root else f"{self.name}/{local}"

    def unique_name(self, path: str, stem: str | None = None) -> str:
        """A name of 39 characters at most that no other construct in the account has."""
        local = self.local_path(path)
        return f"{stem_of(stem or f'{self.name}/{local}', 30)}_{digest(self.name, local)}"

    def shared(self, key: Hashable, make: Callable[[], T]) -> T:
        """The stack's one object for ``key``, made on first use."""
        if key not in self._shared:
            self._shared[key] = make()
        value: T = self._shared[key]
        return value

    def tally(self, kind: str, name: str) -> int:
        """Count one more use of a named thing, across all stacks that surely share it."""
        if is_token(name):
            place: Hashable = None
        elif is_token(self.account) or is_token(self.region):
            place = self.root._path
        else:
            place = (self.account, self.region)
        self._tally[kind, name, place] += 1
        return self._tally[kind, name, place]

    def check_at_synth(self, check: Callable[[], None]) -> None:
        """Turn a ConfigurationError that ``check`` raises at synth into a validation error."""
        self._validation.checks.append(check)

    def require_near(
        self,
        what: str,
        arn: str,
        owner: IConstruct | None = None,
        *,
        any_region: bool = False,
        any_account: bool = False,
    ) -> None:
        """Refuse a resource that this stack cannot use. ``owner`` is its construct, if any."""
        region = account = ""
        if parsed := Arn.parse(arn):
            region, account = parsed.region, parsed.account
        if owner and not all(map(is_pseudo_parameter, STRING_TOKEN.findall(arn))):
            home = context_of(owner)
            if home._stage != self._stage:
                raise ConfigurationError(
                    f"{what} belongs to another stage ({owner.node.path}), and the CDK cannot "
                    "refer across stages. Create it in this stage, or import it by its ARN."
                )
            if not parsed:
                region, account = home.region, home.account
        for kind, theirs, ours in (
            ("Region", "" if any_region else region, self.region),
            ("account", "" if any_account else account, self.account),
        ):
            if theirs and theirs != ours and not is_token(theirs) and not is_token(ours):
                raise ConfigurationError(
                    f"{what} is in {kind} {theirs}, but this stack is in {ours}. "
                    f"Use one in the same {kind}."
                )


@jsii.implements(IValidation)
class _Validation:
    """All of a stack's checks behind one callback."""

    def __init__(self) -> None:
        self.checks: list[Callable[[], None]] = []

    def validate(self) -> list[str]:
        errors = []
        for check in self.checks:
            try:
                check()
            except ConfigurationError as error:
                errors.append(str(error))
        return errors
