"""A repository of its own that puts one agent under evaluation."""

from aws_cdk import App, Stack
from constructs import Construct

from constructs_lib import (
    BedrockJudge,
    Builtin,
    Level,
    LlmEvaluator,
    OnlineEvaluationConfig,
    Scale,
    Source,
)


class SupportEvaluation(Stack):
    def __init__(self, scope: Construct, id: str) -> None:
        super().__init__(scope, id)
        resolved = LlmEvaluator(
            self,
            "Resolved",
            level=Level.SESSION,
            instructions="Pass this session if the customer's problem was solved: {context}",
            scale=Scale.PASS_FAIL,
            judge=BedrockJudge("global.anthropic.claude-haiku-4-5-20251001-v1:0"),
        )
        OnlineEvaluationConfig(
            self,
            "Quality",
            source=Source.from_runtime_id("support-AbC123dEf4"),
            evaluators=[Builtin.HARMFULNESS, resolved],
            thresholds={resolved: 0.7},
        )


if __name__ == "__main__":
    app = App()
    SupportEvaluation(app, "SupportEvaluation")
    app.synth()
