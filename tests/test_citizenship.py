"""The CDK's own mechanisms work on everything that the library makes."""

import json
import re

import aws_cdk as cdk

from constructs_lib import BedrockJudge, Builtin
from tests.support.apps import HAIKU, check, config, judge, lenient_stack, new_app, new_stack
from tests.support.apps import warnings_of as warnings
from tests.support.templates import ALARM, CONFIG, EVALUATOR, LOG_GROUP, ROLE, deployed, synth


def test_tags(stack):
    config(stack, [judge(stack)])
    cdk.Tags.of(stack).add("owner", "ml@example.com")
    template = synth(stack)
    for kind in (CONFIG, EVALUATOR, ROLE, LOG_GROUP, ALARM):
        tags = {json.dumps(each["Tags"]) for each in template.all(kind)}
        assert tags == {'[{"Key": "owner", "Value": "ml@example.com"}]'}, kind


def test_a_permissions_boundary():
    stack = new_stack(permissions_boundary=cdk.PermissionsBoundary.from_name("Boundary"))
    config(stack)
    assert deployed(stack).one(ROLE)["PermissionsBoundary"].endswith(":policy/Boundary")


def test_a_nested_stack(stack):
    nested = cdk.NestedStack(stack, "Nested")
    config(nested, [judge(nested), judge(stack, "FromParent"), check(stack)])
    template = synth(nested)
    assert all(re.fullmatch(r"\w+_[0-9a-f]{8}", name) for name in template.evaluator_names)
    assert len(template.evaluator_names) == 3
    assert template.one(CONFIG)["OnlineEvaluationConfigName"].startswith("Test_Nested_Quality_")


def test_stages_get_names_of_their_own():
    app, stacks = new_app(), []
    for name in ("Dev", "Prod"):
        stacks.append(new_stack(cdk.Stage(app, name)))
        config(stacks[-1], [judge(stacks[-1])])
    dev, prod = map(synth, stacks)
    assert dev.evaluator_names != prod.evaluator_names
    assert dev.one(CONFIG)["OnlineEvaluationConfigName"].startswith("Dev_Test_Quality_")
    assert prod.one(CONFIG)["OnlineEvaluationConfigName"].startswith("Prod_Test_Quality_")


def test_govcloud():
    stack = new_stack(region="us-gov-west-1")
    tone = judge(stack, judge=BedrockJudge(f"us-gov.{HAIKU}"))
    config(stack, [Builtin.HELPFULNESS, tone, check(stack)])
    text = json.dumps(deployed(stack).body)
    assert set(re.findall(r"arn:([\w-]+):", text)) == {"aws-us-gov"}
    assert f"arn:aws-us-gov:bedrock:*::foundation-model/{HAIKU}" in text


def test_a_warning_can_be_acknowledged():
    stack = lenient_stack()
    tone = judge(stack, instructions="Rate {{context}}")
    assert len(warnings(stack)) == 1
    cdk.Annotations.of(tone).acknowledge_warning("constructs_lib:doubledBraces")
    assert warnings(stack) == []
