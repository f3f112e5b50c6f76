import json

import pytest
from aws_cdk import Duration

from constructs_lib import (
    AgentCoreProject,
    BedrockJudge,
    Better,
    ConfigurationError,
    ExistingEvaluator,
    Source,
)
from tests.files.test_load_evaluator import FUNCTION, llm
from tests.support.apps import ACCOUNT, HAIKU, RUNTIME_ID, function, lenient_stack, warnings_of
from tests.support.templates import CONFIG, EVALUATOR, deployed, service_id

KEY = f"arn:aws:kms:us-east-1:{ACCOUNT}:key/{'1' * 36}"
ELSEWHERE = f"arn:aws:bedrock-agentcore:us-east-1:{ACCOUNT}:evaluator/old-AbC123dEf4"
MANAGED = {"codeBased": {"managed": {"codeLocation": "checks", "timeoutSeconds": 30}}}


def evaluator(name="Helpfulness", **fields):
    return {"name": name, "level": "TRACE", "config": llm(model=HAIKU)} | fields


def online(**fields):
    usual = {"name": "Live", "agent": "desk", "evaluators": ["Builtin.Helpfulness"]}
    return {k: v for k, v in (usual | {"samplingRate": 25} | fields).items() if v is not None}


@pytest.fixture
def project(stack, tmp_path):
    def load(evaluators=(), configs=(), scope=stack, **options):
        sections = {"evaluators": evaluators, "onlineEvalConfigs": configs, "memories": [{"x": 1}]}
        path = tmp_path / "agentcore.json"
        path.write_text(json.dumps({"name": "Shop", "version": 1, **sections}))
        options.setdefault("agents", {"desk": Source.from_runtime_id(RUNTIME_ID)})
        return AgentCoreProject(scope, "Project", path=path, **options)

    return load


def test_the_files_own_defaults(stack, project):
    made = project([evaluator()], [online(evaluators=["Builtin.Helpfulness", "Helpfulness"])])
    assert list(made.evaluators) == ["Helpfulness"] and list(made.configs) == ["Live"]
    template = deployed(stack)
    properties, (name,) = template.one(CONFIG), template.evaluator_names
    assert name.startswith("Shop_Helpfulness_")
    assert properties["OnlineEvaluationConfigName"].startswith("Shop_Live_")
    assert properties["ExecutionStatus"] == "ENABLED"
    assert properties["Rule"] == {
        "SamplingConfig": {"SamplingPercentage": 25},
        "SessionConfig": {"SessionTimeoutMinutes": 5},
    }
    ids = [each["EvaluatorId"] for each in properties["Evaluators"]]
    assert ids == ["Builtin.Helpfulness", service_id(name)]


def test_optional_fields_are_kept(stack, project):
    project(
        [evaluator("Live", description="A judge", kmsKeyArn=KEY, tags={"team": "ml"})],
        [
            online(
                evaluators=["Live"],
                endpoint="blue",
                description="A config",
                enableOnCreate=False,
                tags={"tier": "gold"},
            )
        ],
        better={"Live": Better.LOW},
        min_samples=3,
    )
    template = deployed(stack)
    made, properties = template.one(EVALUATOR), template.one(CONFIG)
    assert (made["Description"], made["KmsKeyArn"]) == ("A judge", KEY)
    assert made["Tags"] == [{"Key": "team", "Value": "ml"}]
    assert properties["Tags"] == [{"Key": "tier", "Value": "gold"}]
    assert (properties["Description"], properties["ExecutionStatus"]) == ("A config", "DISABLED")
    assert properties["DataSourceConfig"]["CloudWatchLogs"] == {
        "LogGroupNames": [f"/aws/bedrock-agentcore/runtimes/{RUNTIME_ID}-blue"],
        "ServiceNames": ["helper.blue"],
    }
    assert template.alarm("Quality")["ComparisonOperator"] == "GreaterThanThreshold"


def test_log_groups_functions_and_evaluators_from_elsewhere(stack, project):
    external = {"codeBased": {"external": {"lambdaArn": f"{FUNCTION}2"}}}
    old = ExistingEvaluator(stack, "Old", evaluator_id=ELSEWHERE, invokes=BedrockJudge(HAIKU))
    project(
        [evaluator("Ours", config=MANAGED), evaluator("Theirs", config=external)],
        [
            online(
                agent=None,
                logGroupNames=["/a"],
                serviceNames=["a"],
                evaluators=["Ours", "Theirs", ELSEWHERE],
            )
        ],
        functions={"Ours": function(stack, function_name="score", timeout=Duration.minutes(1))},
        others={ELSEWHERE: old},
    )
    template = deployed(stack)
    assert [e["EvaluatorConfig"]["CodeBased"]["LambdaConfig"] for e in template.all(EVALUATOR)] == [
        {"LambdaArn": FUNCTION, "LambdaTimeoutInSeconds": 30},
        {"LambdaArn": f"{FUNCTION}2"},
    ]
    assert template.one(CONFIG)["Evaluators"][2] == {"EvaluatorId": "old-AbC123dEf4"}


def test_a_file_without_evaluations_makes_nothing(project):
    assert project().node.children == []


def test_an_unused_code_evaluator_without_a_function_is_named(project):
    stack = lenient_stack()
    assert project([evaluator("Offline", config=MANAGED)], scope=stack).evaluators == {}
    assert "Offline was not created" in warnings_of(stack)[0]


def test_a_misspelt_section_is_not_ignored(stack, tmp_path):
    (tmp_path / "agentcore.json").write_text('{"name": "Shop", "onlineEvalConfig": []}')
    with pytest.raises(ConfigurationError, match="Rename it to onlineEvalConfigs"):
        AgentCoreProject(stack, "Project", path=tmp_path / "agentcore.json")


ON_GREEN = {"agents": {"desk": Source.from_runtime_id(RUNTIME_ID, endpoint="green")}}
MISTAKES = [
    ([{"name": "Tone"}], [], {}, r"evaluators\[0\] \(Tone\).level: Field required.*Tone\).config"),
    ([evaluator(), evaluator()], [], {}, "'Helpfulness' twice"),
    ([evaluator("a b")], [], {}, r"evaluators\[0\] \(a b\): The name"),
    ([evaluator(kmsKeyArn="alias/a")], [], {}, "kmsKeyArn"),
    ([evaluator(tags={"a": "b,c"})], [], {}, "tag value"),
    ([evaluator("Code", config=MANAGED)], [online(evaluators=["Code"])], {}, "functions={'Code'"),
    ([evaluator()], [], {"functions": {"Helpfullness": 1}}, "Did you mean 'Helpfulness'"),
    ([evaluator()], [online(evaluators=["Helpfullness"])], {}, "Did you mean 'Helpfulness'"),
    ([], [online(evaluators=[ELSEWHERE])], {}, "others="),
    ([], [online(insights=["a"])], {}, r"\(Live\).insights: the library runs evaluators"),
    ([], [online(sampling=1)], {}, "sampling: this field is not known"),
    ([], [online(samplingRate=0)], {}, r"onlineEvalConfigs\[0\] \(Live\): samplingRate"),
    ([], [online(agent="other")], {}, "'other' has no Source"),
    ([], [online(logGroupNames=["/a"])], {}, "either agent"),
    ([], [online(agent=None, logGroupNames=["/a"])], {}, "exactly one of serviceNames"),
    ([], [online(endpoint="blue")], ON_GREEN, "reads helper.green"),
]


@pytest.mark.parametrize(("evaluators", "configs", "options", "message"), MISTAKES)
def test_an_error_names_the_file_and_the_place(project, evaluators, configs, options, message):
    with pytest.raises(ConfigurationError, match=f"(?s)agentcore.json: .*{message}"):
        project(evaluators, configs, **options)
