"""A quicker way to make the CDK objects that a config has many of."""

from __future__ import annotations

from typing import TypeVar

import jsii

T = TypeVar("T")


def new(cls: type[T], *args: object, **props: object) -> T:
    """What ``cls(*args, **props)`` makes, with ``props`` spelt in camelCase.

    The generated constructor type-checks and sends every optional property, which was a tenth of a
    large synth. The values here are checked already, and the snapshots would show a misspelling.
    """
    made = object.__new__(cls)
    jsii.create(cls, made, [*args, props])
    return made
