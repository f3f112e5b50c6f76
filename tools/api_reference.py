"""Writes docs/api.md from the docstrings."""

import inspect
import re
from enum import Enum
from pathlib import Path

import constructs_lib
from constructs_lib.evaluators.custom import EvaluatorOptions
from constructs_lib.monitoring.alarms import AlarmOptions
from constructs_lib.patterns.fleet import SharedOptions

PAGE = Path(__file__).parents[1] / "docs/api.md"
MADE_BY_FACTORIES = ("Source", "Results", "Scale", "Evaluator", "CustomEvaluator")


def described(thing):
    """A docstring as Markdown."""
    text = re.sub(r"``(.+?)``", r"`\1`", inspect.cleandoc(thing.__doc__ or ""))
    text = re.sub(r"\n {8}", " ", text)
    text = re.sub(r"^ {4}(\w+): ", r"- `\1`: ", text, flags=re.MULTILINE)
    return text.replace("Args:\n", "").replace("Attributes:\n", "Attributes:\n\n")


def signature(name, function):
    def text(parameter):
        default = parameter.default
        if isinstance(default, Enum):
            return f"{parameter.name}={type(default).__name__}.{default.name}"
        return str(parameter.replace(annotation=parameter.empty))

    words = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        if parameter.name != "self":
            words.append(text(parameter))
    return f"`{name}({', '.join(words)})`"


def members(cls):
    ours = [base for base in cls.__mro__ if base.__module__.startswith("constructs_lib")]
    for name, member in {n: m for base in reversed(ours) for n, m in vars(base).items()}.items():
        if name.startswith("_"):
            continue
        if isinstance(member, property):
            yield f"**`{name}`**: {described(member)}"
        elif inspect.isroutine(member):
            yield f"### {signature(name, getattr(cls, name))}\n\n{described(getattr(cls, name))}"


def section(name, thing):
    yield f"## {name}"
    if inspect.isfunction(thing):
        yield from (signature(name, thing), described(thing))
    elif issubclass(thing, Enum):
        yield from (described(thing), ", ".join(f"`{member.name}`" for member in thing))
    elif issubclass(thing, dict):
        yield from (described(thing), ", ".join(f"`{key}`" for key in thing.__annotations__))
    elif issubclass(thing, Exception):
        yield described(thing)
    else:
        if name not in MADE_BY_FACTORIES:
            yield signature(name, thing.__init__)
        yield from (described(thing), *members(thing))


def page():
    public = {name: getattr(constructs_lib, name) for name in constructs_lib.__all__}
    options = {each.__name__: each for each in (AlarmOptions, EvaluatorOptions, SharedOptions)}
    parts = [part for name, thing in (public | options).items() for part in section(name, thing)]
    intro = "`make docs` writes this page from the docstrings. Import from `constructs_lib`."
    return "\n\n".join(["# API reference", intro, *parts]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
