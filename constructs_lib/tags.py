"""AgentCore's rules for tags, which are stricter than most services'."""

from __future__ import annotations

from aws_cdk import ITaggableV2

from . import limits
from .checks import Text


def check_tags(resource: ITaggableV2, key_rule: Text = limits.TAG_KEY) -> None:
    """Call this at synth: aspects add the tags."""
    tags = resource.cdk_tag_manager.tag_values()
    for key in limits.TAGS.check("The list of tags", list(tags)):
        limits.TAG_KEY.check("The tag key", key)
        key_rule.check("The tag key", key)
        limits.TAG_VALUE.check(f"The value of tag {key}", tags[key])
