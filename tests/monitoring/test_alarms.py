"""Which alarms and metrics exist, and what they say."""

import pytest
from aws_cdk import Duration
from aws_cdk import aws_cloudwatch as cloudwatch
from aws_cdk import aws_sns as sns
from aws_cdk.aws_cloudwatch_actions import LambdaAction, SnsAction

from constructs_lib import Builtin, Results, Scale, Source
from tests.support.apps import (
    FLAGS,
    check,
    config,
    function,
    judge,
    lenient_stack,
    new_app,
    new_stack,
    warnings_of,
)
from tests.support.everything import REVIEW, VERDICTS
from tests.support.templates import ALARM, CONFIG, FILTER, deployed, period_of, service_id, synth

HELPFUL, HARM = Builtin.HELPFULNESS, Builtin.HARMFULNESS


def test_the_default_set(stack):
    evaluators = [HELPFUL, HARM, Builtin.REFUSAL, judge(stack, scale=VERDICTS), check(stack)]
    made = config(stack, evaluators)
    template = synth(stack)
    names = ["Builtin.Helpfulness", "Builtin.Harmfulness", "Builtin.Refusal", "Tone", "Check"]
    assert template.alarm_names == {
        "Builtin.Helpfulness Quality",
        "Builtin.Harmfulness Safety",
        "Silence",
        *(f"{name} Failures" for name in names),
    }
    assert len(made.alarms) == 8 and all(isinstance(a, cloudwatch.Alarm) for a in made.alarms)
    assert len(template.all(FILTER)) == 3


def test_thresholds(stack):
    first, second, third = (judge(stack, id, scale=REVIEW) for id in "ABC")
    thresholds = {"Builtin.Helpfulness": 0.7, HARM: None, first: 0.9, (second, "accuracy"): 0.8}
    config(stack, [HELPFUL, HARM, first, second, third], thresholds=thresholds | {third: None})
    template = synth(stack)
    scored = {name for name in template.alarm_names if name.endswith(("Quality", "Safety"))}
    assert {name: template.alarm(name)["Threshold"] for name in scored} == {
        "Builtin.Helpfulness Quality": 0.7,
        "A/accuracy Quality": 0.9,
        "B/accuracy Quality": 0.8,
    }


def test_without_default_alarms_only_what_is_asked_for_is_made(stack):
    config(stack, [HELPFUL, HARM], "None", default_alarms=False)
    assert synth(stack).all(ALARM) == synth(stack).all(FILTER) == []


def test_thresholds_and_silence_after_are_requests(stack):
    asked = {"thresholds": {HELPFUL: 0.6}, "silence_after": Duration.hours(2)}
    config(stack, [HELPFUL, HARM], default_alarms=False, **asked)
    assert synth(stack).alarm_names == {"Builtin.Helpfulness Quality", "Silence"}


def test_a_paused_config_has_no_silence_alarm(stack):
    config(stack, enabled=False)
    assert "Silence" not in synth(stack).alarm_names


@pytest.mark.parametrize(
    ("minutes", "quality", "safety"), [(120, 24, 6), (121, 24, 24), (720, 24, 24), (721, 96, 96)]
)
def test_windows_follow_the_session_timeout(stack, minutes, quality, safety):
    config(stack, [HELPFUL, HARM], session_timeout=Duration.minutes(minutes))
    template = synth(stack)
    assert period_of(template.alarm("Quality")) == quality * 3600
    assert period_of(template.alarm("Safety")) == safety * 3600


def test_alarm_window_and_min_samples(stack):
    config(stack, [HELPFUL, HARM], alarm_window=Duration.hours(2), min_samples=50)
    template = synth(stack)
    assert period_of(template.alarm("Quality")) == period_of(template.alarm("Safety")) == 7200
    assert template.alarm("Quality")["Metrics"][0]["Expression"] == "IF(samples >= 50, mean)"
    assert "Metrics" not in template.alarm("Safety")


def test_every_alarm_gets_the_actions(stack):
    pager, chat = (SnsAction(sns.Topic(stack, id, topic_name=id)) for id in ("pager", "chat"))
    made = config(stack, alarm_actions=[pager], ok_actions=(chat,))
    made.add_volume_alarm("Volume", max_results_per_day=1)
    for alarm in deployed(stack).all(ALARM):
        assert [arn.split(":")[-1] for arn in alarm["AlarmActions"]] == ["pager"]
        assert [arn.split(":")[-1] for arn in alarm["OKActions"]] == ["chat"]


@pytest.mark.parametrize("flags", [FLAGS, {"@aws-cdk/core:defaultCrossStackReferences": "weak"}])
def test_a_lambda_action_gets_one_permission_however_many_alarms_use_it(flags):
    home = new_stack(new_app(flags=flags))
    pager, user = function(home, function_name="pager"), new_stack(home.node.root, "User")
    for stack, id in ((home, "A"), (home, "B"), (user, "C")):
        config(stack, id=id, alarm_actions=[LambdaAction(pager)], ok_actions=[LambdaAction(pager)])
    permission = deployed(home).one("AWS::Lambda::Permission")
    assert permission["Principal"] == "lambda.alarms.cloudwatch.amazonaws.com"
    assert permission["SourceArn"] == "arn:aws:cloudwatch:us-east-1:123456789012:alarm:*"
    alarms = deployed(home).all(ALARM) + deployed(user).all(ALARM)
    assert {alarm["AlarmActions"][0].split(":")[-1] for alarm in alarms} == {"pager"}


def test_descriptions_say_what_why_and_where_even_for_the_longest_names(stack):
    label, group = '"' * 100, "/" + "g" * 511
    long = judge(stack, "J" * 300, scale=Scale.numerical([(0, label, "-"), (1, "b", "-")]))
    source = Source.from_log_groups(["/a"], service_name="s" * 255)
    made = config(stack, [long, HARM], source=source, results=Results.in_log_group(group))
    made.add_label_alarm("Label", long, label, share=0.123456789)
    made.add_volume_alarm("Volume", max_results_per_day=10**9)
    for alarm in synth(stack).all(ALARM):
        text = alarm["AlarmDescription"]
        assert text.startswith("s" * 255) and "Likely causes: " in text and "g" * 100 in text
        assert len(text) <= 1024 and len(alarm["AlarmName"]) <= 255


def test_alarms_that_cannot_exist_are_named_at_synth():
    stack = lenient_stack()
    source = Source.from_log_group_prefixes(["/a"], service_name="a")
    config(stack, source=source, results=Results.in_source_log_group())
    assert "no failure or silence alarm" in warnings_of(stack)[0]
    assert synth(stack).alarm_names == {"Builtin.Helpfulness Quality"}


def test_metric_helpers(stack):
    made = config(stack, [HARM], name="ours", default_alarms=False)
    metrics = {
        "Score": made.metric_score("Builtin.Harmfulness"),
        "Label": made.metric_label_count(HARM, "Harmful"),
        "Results": made.metric_results(),
        "OwnResults": made.metric_results(HARM),
        "Errors": made.metric_errors(),
        "OwnErrors": made.metric_errors(HARM),
    }
    for id, metric in metrics.items():
        metric.create_alarm(stack, id, alarm_name=f"x {id}", threshold=1, evaluation_periods=1)
    template = deployed(stack)

    def series(id):
        alarm = template.alarm(id)
        return alarm["Statistic"], {d["Name"]: d["Value"] for d in alarm.get("Dimensions", [])}

    assert template.one(CONFIG)["OnlineEvaluationConfigName"] == "ours"
    own = {"service.name": "helper.DEFAULT", "onlineEvaluationConfigId": service_id("ours")}
    assert series("Score") == ("Average", own)
    assert series("Label") == ("SampleCount", own | {"label": "Harmful"})
    published = {
        (metric["MetricNamespace"], metric["MetricName"], len(metric.get("Dimensions", [])))
        for each in template.all(FILTER)
        for metric in each["MetricTransformations"]
    }
    counts = [template.alarm(id) for id in list(metrics)[2:]]
    assert len(published) == 4
    assert published == {
        (a["Namespace"], a["MetricName"], len(a.get("Dimensions", []))) for a in counts
    }
