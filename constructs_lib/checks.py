"""Checks for the slips that Python allows. Each returns the value, ready to use."""

from __future__ import annotations

import inspect
import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from aws_cdk import Duration

from .errors import ConfigurationError, shown, suggestion
from .tokens import is_arn_attribute, is_token

T = TypeVar("T")


def wrong_type(what: str, value: object, expected: str) -> ConfigurationError:
    stray_comma = isinstance(value, tuple) and len(value) == 1
    return ConfigurationError(
        f"{what} must be {expected}, not {shown(value)}."
        + (" Remove the trailing comma that made it a tuple." if stray_comma else "")
    )


def instance(what: str, value: object, kind: type[T], example: str) -> T:
    if not isinstance(value, kind):
        article = "an" if kind.__name__[0] in "AEIOU" else "a"
        raise wrong_type(what, value, f"{article} {kind.__name__}, such as {example}")
    return value


def flag(what: str, value: object) -> bool:
    return instance(what, value, bool, "True")


def having(what: str, value: T, attribute: str, expected: str) -> T:
    """Check for a jsii interface, which ``isinstance`` cannot do."""
    if attribute not in dir(value) and not hasattr(value, attribute):
        raise wrong_type(what, value, expected)
    return value


def mapping(what: str, value: Mapping[Any, T] | None) -> dict[Any, T]:
    if value is not None and not isinstance(value, Mapping):
        raise wrong_type(what, value, "a dict")
    return dict(value or {})


def listed(what: str, values: Iterable[T] | None) -> list[T]:
    """Any ordered collection as a list, the only kind that jsii can carry."""
    if isinstance(values, (set, frozenset)):
        raise wrong_type(what, values, "a list, since a set's order changes from run to run")
    if isinstance(values, (str, bytes, Mapping)) or not isinstance(values, Iterable | None):
        raise wrong_type(what, values, "a list, even of one item")
    return list(values or ())


def keywords(given: Iterable[str], options: type, taker: Callable[..., object]) -> None:
    """Refuse a keyword that ``**options`` caught but its TypedDict does not have."""
    for keyword in given:
        if keyword not in options.__annotations__:
            own = inspect.signature(taker).parameters.values()
            known = [*(p.name for p in own if p.kind is p.KEYWORD_ONLY), *options.__annotations__]
            raise ConfigurationError(f"{keyword} is no keyword here. {suggestion(keyword, known)}")


def distinct(what: str, values: Iterable[object]) -> None:
    seen = set()
    for value in values:
        if value in seen:
            raise ConfigurationError(f"{what} has {shown(value)} twice. Keep one.")
        seen.add(value)


def whole(what: str, duration: object, unit: str) -> float:
    """A Duration as a whole number of ``seconds`` or ``minutes``."""
    instance(what, duration, Duration, f"Duration.{unit}(15)")
    try:
        amount: float = getattr(duration, f"to_{unit}")()
    except RuntimeError:
        raise ConfigurationError(
            f"{what} must be a whole number of {unit}. Write it as Duration.{unit}(...)."
        ) from None
    return amount


@dataclass(frozen=True)
class Text:
    """A rule for a string. ``allowed`` puts the pattern into words."""

    least: int = 1
    most: int | None = None
    pattern: str | None = None
    allowed: str = ""

    def check(self, what: str, value: object) -> str:
        if not isinstance(value, str):
            raise wrong_type(what, value, "a string")
        if "{{resolve:" in value:
            raise ConfigurationError(
                f"{what} contains '{{{{resolve:', which CloudFormation would replace with a stored "
                "parameter or secret. Reword it, or pass a CDK token if that is what you want."
            )
        if is_token(value):
            if self.pattern and "arn:" not in self.pattern and is_arn_attribute(value):
                raise ConfigurationError(f"{what} is a resource's ARN. Give its name or id.")
            return value
        if self.least and not value.strip():
            raise ConfigurationError(f"{what} is empty. Give it some text.")
        if self.most is not None and len(value) > self.most:
            raise ConfigurationError(
                f"{what} {shown(value)} has {len(value):,} characters. "
                f"Shorten it to {self.most:,} at most."
            )
        if self.pattern and not re.fullmatch(self.pattern, value):
            fix = "Give the name or id, not an ARN" if value.startswith("arn:") else ""
            if not fix or self.pattern.startswith("arn:"):
                fix = f"Use {self.allowed}"
            raise ConfigurationError(f"{what} {shown(value)} is not valid. {fix}.")
        return value

    def optional(self, what: str, value: object) -> str | None:
        return None if value is None else self.check(what, value)


@dataclass(frozen=True)
class Number:
    """A rule for a number. NaN and infinity never pass: they would crash the jsii process."""

    least: float = -math.inf
    most: float = math.inf
    integer: bool = False

    def check(self, what: str, value: object) -> float:
        if isinstance(value, bool) or not isinstance(value, (int, float)):
            raise wrong_type(what, value, "an int or a float")
        if is_token(value):
            return value
        if not math.isfinite(value) or (self.integer and value % 1):
            raise wrong_type(what, value, "a whole number" if self.integer else "a finite number")
        if not self.least <= value <= self.most:
            upper = f"to {self.most:g}" if math.isfinite(self.most) else "upwards"
            raise wrong_type(what, value, f"from {self.least:g} {upper}")
        return value

    def optional(self, what: str, value: object) -> float | None:
        return None if value is None else self.check(what, value)


@dataclass(frozen=True)
class Count:
    """A rule for the length of a list."""

    least: int
    most: int | None = None

    def check(self, what: str, values: Iterable[T] | None) -> list[T]:
        items = listed(what, values)
        if len(items) < self.least:
            raise ConfigurationError(f"{what} is empty. Give at least one.")
        if self.most is not None and len(items) > self.most:
            raise ConfigurationError(
                f"{what} has {len(items)} items, and AWS takes {self.most} at most. "
                "Remove some, or divide them."
            )
        return items


def present(**values: T | None) -> dict[str, T]:
    """The settings that were given."""
    return {name: value for name, value in values.items() if value is not None}
