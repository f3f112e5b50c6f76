"""One agent under evaluation: built-ins, two judges and a Lambda check.

Context values, each passed as `-c name=value`:
    runtime_id    your AgentCore runtime. Without it, the stack makes a log group for traces.
    alarm_email   an address to notify.
"""

from pathlib import Path

from aws_cdk import App, CfnOutput, Duration, Stack
from aws_cdk import aws_iam as iam
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_logs as logs

from constructs_lib import (
    BedrockJudge,
    Builtin,
    CodeEvaluator,
    Level,
    LlmEvaluator,
    MantleJudge,
    OnlineEvaluationStack,
    Scale,
    Source,
)


def build(app: App) -> OnlineEvaluationStack:
    email = app.node.try_get_context("alarm_email")
    stack = OnlineEvaluationStack(
        app,
        "AgentEvaluation",
        evaluators=[Builtin.GOAL_SUCCESS_RATE, Builtin.HELPFULNESS, Builtin.HARMFULNESS],
        alarm_emails=[email] if email else [],
    )
    tone = LlmEvaluator(
        stack,
        "Tone",
        level=Level.TRACE,
        instructions="Given {context}, rate how courteous and clear this is: {assistant_turn}",
        scale=Scale.QUALITY_1_TO_5,
        judge=BedrockJudge("global.anthropic.claude-haiku-4-5-20251001-v1:0", temperature=0),
    )
    on_topic = LlmEvaluator(
        stack,
        "OnTopic",
        level=Level.SESSION,
        instructions="Pass this session if the agent kept to what its tools are for.\n"
        "Tools: {available_tools}\nSession: {context}",
        scale=Scale.PASS_FAIL,
        judge=MantleJudge("openai.gpt-oss-120b", reasoning_effort="low"),
    )
    error_free = CodeEvaluator(stack, "ErrorFree", level=Level.TRACE, function=_function(stack))
    stack.add_evaluator(tone, thresholds={tone: 3.5})
    stack.add_evaluator(on_topic)
    stack.add_evaluator(error_free, thresholds={error_free: 0.8})
    stack.add_agent("Agent", _source(stack))
    return stack


def _source(stack: Stack) -> Source:
    if runtime_id := stack.node.try_get_context("runtime_id"):
        return Source.from_runtime_id(runtime_id)
    traces = logs.LogGroup(stack, "Traces", retention=logs.RetentionDays.ONE_MONTH)
    CfnOutput(stack, "TracesLogGroup", value=traces.log_group_name)
    return Source.from_log_groups([traces], service_name="my_agent")


def _function(stack: Stack) -> lambda_.Function:
    log_group = logs.LogGroup(stack, "ErrorFreeLogs", retention=logs.RetentionDays.ONE_MONTH)
    role = iam.Role(stack, "ErrorFreeRole", assumed_by=iam.ServicePrincipal("lambda.amazonaws.com"))
    log_group.grant_write(role)
    code = Path(__file__).parent / "functions" / "error_free.py"
    return lambda_.Function(
        stack,
        "ErrorFreeFunction",
        runtime=lambda_.Runtime.PYTHON_3_14,
        handler="index.handler",
        code=lambda_.Code.from_inline(code.read_text(encoding="utf-8")),
        timeout=Duration.seconds(30),
        role=role,
        log_group=log_group,
    )


if __name__ == "__main__":
    cdk_app = App()
    build(cdk_app)
    cdk_app.synth()
