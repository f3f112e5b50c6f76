from aws_cdk import App
from aws_cdk.assertions import Template
from syrupy.assertion import SnapshotAssertion

from app import SupportEvaluation


def test_the_template_is_unchanged(snapshot: SnapshotAssertion) -> None:
    template = Template.from_stack(SupportEvaluation(App(), "SupportEvaluation"))
    assert template.to_json()["Resources"] == snapshot
