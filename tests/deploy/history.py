"""One stack's life, edit by edit. Both modes of the stand-in go through it."""

from dataclasses import dataclass, replace

from aws_cdk import aws_logs as logs

from constructs_lib import BedrockJudge, Builtin, Source
from tests.support.apps import HAIKU, PROMPT, check, config, function, judge, new_app, new_stack

STERN = "Be stern. " + PROMPT
NOVA = "amazon.nova-pro-v1:0"


@dataclass(frozen=True)
class Version:
    stack: str
    replaceable: bool
    prompt: str = PROMPT
    description: str = "First"
    model: str = f"us.{HAIKU}"
    code: str = "handler = 1"
    extra: bool = False
    enabled: bool = True
    fail: bool = False

    def app(self):
        stack = new_stack(id=self.stack)
        evaluators = [
            Builtin.HELPFULNESS,
            judge(
                stack,
                instructions=self.prompt,
                description=self.description,
                judge=BedrockJudge(self.model),
            ),
            check(stack, function(stack, code=self.code).current_version),
            *([judge(stack, "Extra", judge=BedrockJudge("meta.llama3-70b"))] if self.extra else []),
        ]
        made = config(
            stack,
            evaluators,
            source=own_source(stack),
            enabled=self.enabled,
            replace_on_evaluator_change=self.replaceable,
        )
        if self.fail:
            failure = logs.CfnQueryDefinition(stack, "Failure", name="fail", query_string="limit 1")
            failure.node.add_dependency(made)
        return stack.node.root


def own_source(stack, id="Traces"):
    return Source.from_log_groups([logs.LogGroup(stack, id)], service_name="helper")


def live_through_every_edit(cloud, first):
    def deploy(version):
        calls = cloud.deploy(version.app())
        assert "update_evaluator" not in calls
        check_running(version)
        return calls

    def check_running(version):
        (running,) = cloud.running(version.stack).values()
        _, tone, code, *extra = running["Evaluators"]
        definition = tone["EvaluatorConfig"]["LlmAsAJudge"]
        assert definition["Instructions"] == version.prompt
        assert definition["ModelConfig"]["BedrockEvaluatorModelConfig"]["ModelId"] == version.model
        assert tone["Description"] == version.description
        assert len(extra) == version.extra
        assert running["ExecutionStatus"] == ("ENABLED" if version.enabled else "DISABLED")
        assert len(cloud.evaluator_names()) == 2 + version.extra, "an old revision was left behind"
        return code["EvaluatorConfig"]["CodeBased"]["LambdaConfig"]["LambdaArn"]

    repoint = ["create_config", "delete_config"] if first.replaceable else ["update_config"]
    deploy(first)
    first_names, first_function = sorted(cloud.evaluator_names()), check_running(first)

    edited = replace(first, prompt=STERN)
    assert deploy(edited) == ["create_evaluator", *repoint, "delete_evaluator"]
    deploy(first)
    assert sorted(cloud.evaluator_names()) == first_names

    version = first
    for edit in ({"description": "Second"}, {"model": NOVA}, {"code": "handler = 2"}):
        version = replace(version, **edit)
        assert "create_evaluator" in deploy(version)
    assert check_running(version) != first_function

    deploy(replace(version, extra=True))
    deploy(version)
    assert deploy(replace(version, enabled=False)) == ["update_config"]
    assert deploy(version) == ["update_config"]

    doomed = replace(version, prompt=STERN, model=f"global.{HAIKU}", fail=True)
    process, entries = cloud.attempt(doomed.app())
    assert process.returncode == 1 and "planted failure" in process.stdout
    assert repoint[0] in [entry["call"] for entry in entries]
    assert not any(entry["refusal"] for entry in entries)
    check_running(version)

    (running,) = cloud.running(version.stack).values()
    results = running["OutputConfig"]["CloudWatchConfig"]["LogGroupName"]
    cloud.destroy(version.app())
    assert cloud.running(version.stack) == {} and cloud.evaluator_names() == []
    assert cloud.client("logs").describe_log_groups(logGroupNamePrefix=results)["logGroups"]


def edit_a_judge_that_two_stacks_use(cloud, replaceable):
    def app(prompt):
        root = new_app()
        owner, user = new_stack(root, "Owner"), new_stack(root, "User")
        tone = judge(owner, instructions=prompt)
        for stack in (owner, user):
            source = own_source(stack)
            config(stack, [tone], source=source, replace_on_evaluator_change=replaceable)
        return root

    cloud.deploy(app(PROMPT))
    cloud.deploy(app(STERN))
    for stack in ("Owner", "User"):
        (running,) = cloud.running(stack).values()
        assert running["Evaluators"][0]["EvaluatorConfig"]["LlmAsAJudge"]["Instructions"] == STERN
    cloud.destroy(app(STERN))
    assert cloud.evaluator_names() == []
