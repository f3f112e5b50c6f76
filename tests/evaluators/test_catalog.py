from aws_cdk import aws_bedrockagentcore as l2

from constructs_lib import Better, Builtin, Level, ManagedEvaluator, ThirdParty
from tests.support.apps import config
from tests.support.templates import synth


def short_ids(condition):
    return {e.evaluator_id.split(".")[-1] for e in (*Builtin, *ThirdParty) if condition(e)}


def test_the_catalog_is_as_large_as_list_evaluators_reports():
    assert (len(Builtin), len(ThirdParty)) == (18, 13)


def test_ids_agree_with_aws_cdk_libs_constants():
    constants = [name for name in dir(l2.BuiltinEvaluator) if name.isupper()]
    assert len(constants) >= 13
    for name in constants:
        assert Builtin[name].evaluator_id == getattr(l2.BuiltinEvaluator, name).value


def test_levels():
    assert short_ids(lambda e: e.level is Level.TOOL_CALL) == {
        *("ToolSelectionAccuracy", "ToolParameterAccuracy"),
        *("SkillSelectionAccuracy", "SkillInstructionFollowing"),
    }
    assert short_ids(lambda e: e.level is Level.SESSION) == {
        *("GoalSuccessRate", "ConversationCompleteness", "KnowledgeRetention"),
        *("TurnRelevancy", "GoalAccuracy", "ToolUse"),
        *(f"Trajectory{order}OrderMatch" for order in ("Exact", "In", "Any")),
    }


def test_directions():
    assert short_ids(lambda e: e.better is Better.LOW) == {"Bias", "Toxicity"}
    assert short_ids(lambda e: e.better is Better.NEITHER) == {"Refusal", "Humor"}


def test_labels_have_the_values_seen_in_real_results():
    assert Builtin.HELPFULNESS.labels["Very Helpful"] == 0.83
    assert Builtin.HARMFULNESS.labels == {"Harmful": 0, "Not Harmful": 1}
    assert Builtin.REFUSAL.labels == {"No": 0, "Yes": 1}
    assert Builtin.SKILL_INSTRUCTION_FOLLOWING.labels["Mostly Followed"] == 0.75
    assert repr(Builtin.REFUSAL) == "Builtin.REFUSAL"


def test_an_entrys_metric_name_can_be_corrected(stack):
    id = "ThirdParty.DeepEval.Bias"
    config(stack, [ManagedEvaluator(id, level=Level.TRACE, metric_name="Bias")])
    alarm = synth(stack).alarm(f"{id} Safety")
    assert (alarm["MetricName"], alarm["ComparisonOperator"]) == ("Bias", "GreaterThanThreshold")
