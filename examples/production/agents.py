"""What the evaluation is added to: an agent, and a Lambda function that checks its replies."""

from aws_cdk import Duration, Stack
from aws_cdk import aws_bedrockagentcore as agentcore
from aws_cdk import aws_lambda as lambda_
from constructs import Construct

_CHECK = """
def handler(event, context):
    spans = event["evaluationInput"]["sessionSpans"]
    brief = len(spans) <= 200
    return {"label": "PASS" if brief else "FAIL", "value": int(brief)}
"""


class Agents(Stack):
    def __init__(self, scope: Construct, id: str) -> None:
        super().__init__(scope, id)
        image = f"{self.account}.dkr.ecr.{self.region}.amazonaws.com/support:1"
        self.support = agentcore.Runtime(
            self,
            "Support",
            runtime_name="support",
            agent_runtime_artifact=agentcore.AgentRuntimeArtifact.from_image_uri(image),
        )
        self.step_check = lambda_.Function(
            self,
            "StepCheck",
            runtime=lambda_.Runtime.PYTHON_3_14,
            handler="index.handler",
            code=lambda_.Code.from_inline(_CHECK),
            timeout=Duration.seconds(30),
        )
