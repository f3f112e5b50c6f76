"""Physical names.

These are a stored format: a change here replaces evaluators and configs in users' accounts.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Callable

import jsii
from aws_cdk import Fn, IResolveContext, IStableStringProducer, IStringProducer, Lazy

from .tokens import is_token

HASH_PATTERN = "[0-9a-f]{8}"


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:8]


def stem_of(text: str, length: int) -> str:
    """The readable part of a name: ``text`` in the letters that AgentCore allows."""
    words = re.findall("[a-zA-Z0-9]+", text)
    if not text.isascii():
        words.append(digest(text))  # or all ids in another script would share one stem
    # The end of a path says most, so the start goes first: whole words, while enough is left.
    while len("_".join(words)) > length and len("_".join(words[1:])) >= length // 2:
        del words[0]
    stem = "_".join(words)[-length:]
    return stem if stem[:1].isalpha() else f"E{stem[1 - length :]}"


def name_in_id(id: str) -> str:
    """AgentCore's ids are the name, a hyphen and ten characters."""
    return Fn.select(0, Fn.split("-", id)) if is_token(id) else id.rsplit("-", 1)[0]


def at_synth(produce: Callable[[], str], *, moving: bool = False) -> str:
    """A token for a string that is computed at synth.

    ``moving`` computes it anew each time it is used, at the cost of a round trip each time.
    """
    return Lazy.uncached_string(_EachTime(produce)) if moving else Lazy.string(_Once(produce))


@jsii.implements(IStableStringProducer)
class _Once:
    def __init__(self, produce: Callable[[], str]) -> None:
        self._produce = produce

    def produce(self) -> str:
        return self._produce()


@jsii.implements(IStringProducer)
class _EachTime:
    def __init__(self, produce: Callable[[], str]) -> None:
        self._produce = produce

    def produce(self, context: IResolveContext) -> str:
        return self._produce()
