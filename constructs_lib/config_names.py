"""A config's physical name."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from . import checks, limits
from .context import StackContext
from .errors import ConfigurationError
from .evaluators.base import Member
from .fingerprints import Fingerprinter
from .naming import at_synth


@dataclass(frozen=True)
class ConfigName:
    value: str
    id_pattern: str
    """Matches, in IAM, every id that the config may get."""
    family: str | None = None
    """The start of a name whose end follows the evaluators."""


def name_config(
    context: StackContext, given: str | None, default: str, members: Iterable[Member], replace: bool
) -> ConfigName:
    """``members`` is read at synth, so it may be a view of a collection that still grows."""
    rule = limits.NAME_STEM if checks.flag("replace_on_evaluator_change", replace) else limits.NAME
    name = rule.optional("name", given) or default
    if given and context.tally("config", given) > 1:
        raise ConfigurationError(
            f"Another config is named {given!r}, and names are unique in an account. "
            "Choose another, or leave out name."
        )
    if not replace:
        return ConfigName(name, f"{name}-*")

    def with_suffix() -> str:
        evaluators = [member.metric_name if member.stem else member.arn for member in members]
        return f"{name}_{Fingerprinter(context).digest(evaluators)}"

    return ConfigName(at_synth(with_suffix, moving=True), f"{name}_*", name)
