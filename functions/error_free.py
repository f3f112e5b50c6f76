"""A code evaluator: passes a session, turn or tool call in which no span ended in an error."""

from typing import Any


def handler(event: dict[str, Any], context: object) -> dict[str, Any]:
    target = event.get("evaluationTarget") or {}  # null at session level
    spans = [
        span
        for span in event.get("evaluationInput", {}).get("sessionSpans", [])
        if _is_in(target.get("traceIds"), span.get("traceId"))
        and _is_in(target.get("spanIds"), span.get("spanId"))
    ]
    if not spans:
        return {"errorCode": "NO_SPANS", "errorMessage": "The event has no span of the target."}
    failed = [span.get("name", "unnamed") for span in spans if _failed(span)]
    if failed:
        return {"label": "FAIL", "value": 0, "explanation": f"Failed: {', '.join(failed)}."}
    return {"label": "PASS", "value": 1, "explanation": "No span ended in an error."}


def _is_in(wanted: list[str] | None, value: str | None) -> bool:
    return not wanted or value in wanted


def _failed(span: dict[str, Any]) -> bool:
    # OpenTelemetry's encodings write the status as a short name, a long name or a number.
    return (span.get("status") or {}).get("code") in ("ERROR", "STATUS_CODE_ERROR", 2)
