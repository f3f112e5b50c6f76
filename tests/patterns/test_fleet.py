import json
import re

import pytest
from aws_cdk import CfnParameter, Duration, PermissionsBoundary, Tags

from constructs_lib import Builtin, ConfigurationError, FleetEvaluation, Source
from tests.support.apps import ONLINE, check, judge, lenient_stack, new_app, new_stack, warnings_of
from tests.support.templates import CONFIG, EVALUATOR, LOG_GROUP, POLICY, ROLE, deployed, synth

HELPFUL, HARM = Builtin.HELPFULNESS, Builtin.HARMFULNESS


def agents(*names):
    return {name: Source.from_runtime_id(f"{name}-AbC123dEf4") for name in names}


def rates(template):
    return sorted(
        (each["Rule"]["SamplingConfig"]["SamplingPercentage"], len(each["Evaluators"]))
        for each in template.all(CONFIG)
    )


def test_one_config_for_each_agent_and_rate(stack):
    tone, code = judge(stack), check(stack)
    fleet = FleetEvaluation(
        stack,
        "Fleet",
        agents=agents("sales", "support"),
        evaluators=[HELPFUL, HARM, tone, code, Builtin.COHERENCE],
        sampling={tone: 2, code: 100, "Builtin.Harmfulness": 100.0, Builtin.COHERENCE: 10},
        thresholds={tone: 4},
        session_timeout=Duration.minutes(5),
    )
    template = synth(stack)
    assert rates(template) == [(2, 1), (2, 1), (10, 2), (10, 2), (100, 2), (100, 2)]
    assert {name: len(configs) for name, configs in fleet.configs.items()} == {
        "sales": 3,
        "support": 3,
    }
    assert len([id for id in template.of_type(LOG_GROUP) if "Results" in id]) == 2
    assert len(template.all(EVALUATOR)) == 2
    timeouts = {c["Rule"]["SessionConfig"]["SessionTimeoutMinutes"] for c in template.all(CONFIG)}
    assert timeouts == {5}
    tone_alarms = [a for a in template.all("AWS::CloudWatch::Alarm") if "Tone Q" in a["AlarmName"]]
    assert [alarm["Threshold"] for alarm in tone_alarms] == [4, 4]


def test_more_than_25_evaluators_overflow_into_another_config(stack):
    FleetEvaluation(stack, "Fleet", agents=agents("a"), evaluators=ONLINE)
    assert rates(synth(stack)) == [(10, 3), (10, 25)]


def test_rates_may_be_parameters(stack):
    first, second = (
        CfnParameter(stack, f"P{n}", type="Number", default=n).value_as_number for n in (1, 2)
    )
    sampling = {HELPFUL: first, HARM: second, Builtin.COHERENCE: first}
    FleetEvaluation(
        stack, "Fleet", agents=agents("a"), evaluators=sampling.keys(), sampling=sampling
    )
    assert rates(deployed(stack)) == [(1, 2), (2, 1)]


def fleet_template(names, **options):
    stack = new_stack()
    tone = judge(stack)
    evaluators = [HELPFUL, tone]
    FleetEvaluation(
        stack,
        "Fleet",
        agents=agents(*names),
        evaluators=evaluators,
        sampling={tone: 0.5},
        **options,
    )
    return synth(stack)


def test_other_agents_come_and_go_without_a_trace():
    def of_support(template):
        found = {id: r for id, r in template.resources.items() if "support" in id}
        return {id: resource["Properties"] for id, resource in found.items()}

    alone = of_support(fleet_template(["support"]))
    assert len(alone) == 19
    assert of_support(fleet_template(["sales", "support", "travel"])) == alone


def test_changing_the_usual_rate_replaces_nothing():
    changed = fleet_template(["a"], sampling_percentage=20)
    assert changed.resources.keys() == fleet_template(["a"]).resources.keys()


def test_adding_later_gives_the_same_template():
    stack = new_stack()
    tone = judge(stack)
    fleet = FleetEvaluation(stack, "Fleet", agents=agents("a"), evaluators=[])
    fleet.add_evaluator(HELPFUL)
    fleet.add_agent("b", agents("b")["b"])
    fleet.add_evaluator(tone, sampling_percentage=0.5)
    assert synth(stack).resources == fleet_template(["a", "b"]).resources


def large_fleet(count, stack_count):
    app = new_app()
    home = new_stack(app)
    tone = judge(home)
    stacks = [new_stack(app, f"Evaluation{n}") for n in range(stack_count)]
    fleet = FleetEvaluation(
        home,
        "Fleet",
        agents=agents(*(f"agent{n}" for n in range(count))),
        evaluators=[HELPFUL, HARM, tone],
        sampling={tone: 2},
        spread_over=stacks,
    )
    return fleet, stacks


def test_200_agents_fit_in_as_many_stacks_as_the_refusal_says():
    with pytest.raises(ConfigurationError, match=r"200 agents .* spread_over") as refusal:
        large_fleet(200, 0)
    _, stacks = large_fleet(200, int(re.search(r"range\((\d+)\)", str(refusal.value))[1]))
    templates = [deployed(stack) for stack in stacks]
    assert sum(len(template.all(CONFIG)) for template in templates) == 400
    assert sum(len(template.all(ROLE)) for template in templates) <= 1000
    assert 2 * sum(len(template.all(POLICY)) for template in templates) <= 1500
    names = [c["OnlineEvaluationConfigName"] for t in templates for c in t.all(CONFIG)]
    assert len(set(names)) == 400
    for stack, template in zip(stacks, templates, strict=True):
        assert len(template.resources) <= 500 and len(template.all(EVALUATOR)) == 1
        assert len(json.dumps(synth(stack).body, indent=1)) <= 1_000_000
        for policy in template.all(POLICY):
            assert len(json.dumps(policy["PolicyDocument"], separators=(",", ":"))) <= 6144


def test_spreading_moves_an_agent_only_to_a_new_stack():
    def homes(count, stack_count):
        fleet, _ = large_fleet(count, stack_count)
        return {name: c[0].node.path.split("/")[0] for name, c in fleet.configs.items()}

    before = homes(12, 3)
    assert before.items() <= homes(16, 3).items()
    moved = homes(12, 4).items() - before.items()
    assert {home for _, home in moved} == {"Evaluation3"}


def spread(home, **options):
    parts = [new_stack(home.node.root, f"Part{n}", **options) for n in range(3)]
    FleetEvaluation(home, "Fleet", agents=agents("a"), evaluators=[HELPFUL], spread_over=parts)
    judge(home)
    return parts


def test_a_stack_that_gets_no_agent_is_no_error(stack):
    assert sorted(len(synth(part).all(CONFIG)) for part in spread(stack)) == [0, 0, 1]


def test_spreading_never_drops_a_permissions_boundary():
    bounded = {"permissions_boundary": PermissionsBoundary.from_name("Boundary")}
    with pytest.raises(ConfigurationError, match="Part0 in spread_over has none"):
        spread(new_stack(**bounded))
    (role,) = [r for part in spread(new_stack(**bounded), **bounded) for r in synth(part).all(ROLE)]
    assert "Boundary" in str(role["PermissionsBoundary"])


@pytest.mark.parametrize("on_app", [False, True])
def test_tags_that_would_not_reach_the_agents_get_a_warning(on_app):
    home = lenient_stack()
    spread(home)
    Tags.of(home.node.root if on_app else home).add("team", "ml")
    synth(home)
    assert any("do not reach Part" in text for text in warnings_of(home)) != on_app


def test_an_evaluator_that_no_longer_fits_is_refused(stack):
    many = agents(*(f"a{n}" for n in range(30)))
    fleet = FleetEvaluation(stack, "Fleet", agents=many, evaluators=[HELPFUL])
    with pytest.raises(ConfigurationError, match="spread_over"):
        fleet.add_evaluator(HARM, sampling_percentage=100)
