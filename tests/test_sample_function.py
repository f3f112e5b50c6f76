"""The sample app's Lambda evaluator, on the event that AWS documents."""

import pytest

from functions.error_free import handler

SPANS = [
    {"traceId": "t1", "spanId": "s1", "name": "invoke_agent", "status": {"code": "OK"}},
    {"traceId": "t2", "spanId": "s2", "name": "invoke_agent"},
    {"traceId": "t2", "spanId": "s3", "name": "execute_tool search", "status": {"code": "ERROR"}},
]


def event(level, target):
    return {
        "schemaVersion": "1.0",
        "evaluatorId": "ErrorFree_0123abcd-AbC123dEf4",
        "evaluatorName": "ErrorFree_0123abcd",
        "evaluationLevel": level,
        "evaluationInput": {"sessionSpans": SPANS},
        "evaluationReferenceInputs": [],
        "evaluationTarget": target,
    }


@pytest.mark.parametrize(
    ("level", "target", "verdict"),
    [
        ("SESSION", None, ("FAIL", 0)),
        ("TRACE", {"traceIds": ["t1"]}, ("PASS", 1)),
        ("TRACE", {"traceIds": ["t2"]}, ("FAIL", 0)),
        ("TOOL_CALL", {"traceIds": ["t2"], "spanIds": ["s2"]}, ("PASS", 1)),
    ],
)
def test_scores_only_the_target(level, target, verdict):
    reply = handler(event(level, target), None)
    assert (reply["label"], reply["value"]) == verdict
    assert ("execute_tool search" in reply["explanation"]) == (reply["label"] == "FAIL")


def test_the_error_reply():
    reply = handler(event("TRACE", {"traceIds": ["missing"]}), None)
    assert reply.keys() == {"errorCode", "errorMessage"} and reply["errorCode"] == "NO_SPANS"
