"""The evaluation service: turns a resolved template's config into result events.

The events have the shape of records that users of the service have published.
"""

import math
import random
from typing import NamedTuple

from tests.support.templates import CONFIG, EVALUATOR, service_id

from .metrics import DAY

_PREFIX = "aws.bedrock_agentcore."


class Verdict(NamedTuple):
    label: str | None = None
    value: float | None = None
    error: str | None = None
    explanation: str = "The reply answered the question."


FAILED = Verdict(error="AgentSpanMappingException")


class Service:
    def __init__(self, template, config=None):
        config = config or template.one(CONFIG)
        output = config["OutputConfig"]["CloudWatchConfig"]
        source = config["DataSourceConfig"]["CloudWatchLogs"]
        self.id = service_id(config["OnlineEvaluationConfigName"])
        (self._service_name,) = source["ServiceNames"]
        self._namespace = output.get("MetricsNamespace", "Bedrock-AgentCore/Evaluations")
        self._timeout = 60 * config["Rule"]["SessionConfig"]["SessionTimeoutMinutes"]
        self._enabled = config["ExecutionStatus"] == "ENABLED"
        if output.get("ResultDestination") == "SOURCE_LOG_GROUP":
            self.group = source["LogGroupNames"][-1]
        else:
            default = f"/aws/bedrock-agentcore/evaluations/results/{self.id}"
            self.group = output.get("LogGroupName", default)
        custom = {service_id(each["EvaluatorName"]): each for each in template.all(EVALUATOR)}
        self._scores = [
            score
            for reference in config["Evaluators"]
            for score in _scores(reference["EvaluatorId"], custom)
        ]

    def events(self, verdict, *, per_day, start, end, seed=0, idle=(), most_turns=3):
        """Results for sessions that start in [start, end), but not in an ``idle`` span.

        ``verdict(name, time, random)`` scores one turn. ``per_day`` counts turns.
        """
        chance = random.Random(f"{seed} {start}")
        results = []
        sessions = per_day * 2 / (1 + most_turns)
        for began in _arrivals(chance, sessions, start, end) if self._enabled else ():
            if any(first <= began < last for first, last in idle):
                continue
            turns = [began + 180 * turn for turn in range(chance.randint(1, most_turns))]
            scored = turns[-1] + self._timeout + chance.uniform(300, 900)
            results += [(scored, turn) for turn in turns]
        for scored, turn in sorted(results):
            for name, arn in self._scores:
                yield scored, self.group, self.event(name, arn, verdict(name, turn, chance), turn)

    def event(self, name, arn, verdict, trace_end):
        attributes = {
            "gen_ai.evaluation.name": name,
            "session.id": "session-1",
            _PREFIX + "evaluator.arn": arn,
        }
        event = {
            "name": "gen_ai.evaluation.result",
            "attributes": attributes,
            "onlineEvaluationConfigId": self.id,
        }
        if verdict.error:
            attributes |= {"error": 1, "throttle": 0, "error.type": verdict.error}
            return event
        attributes["gen_ai.evaluation.score.label"] = verdict.label
        attributes["gen_ai.evaluation.explanation"] = verdict.explanation
        if verdict.value is None:
            return event
        attributes["gen_ai.evaluation.score.value"] = verdict.value
        directive = {
            "Namespace": self._namespace,
            "Dimensions": _DIMENSION_SETS,
            "Metrics": [{"Name": name, "Unit": "None"}],
        }
        return event | {
            "service.name": self._service_name,
            "label": verdict.label,
            "_aws": {"Timestamp": int(trace_end * 1000), "CloudWatchMetrics": [directive]},
            name: verdict.value,
        }


_DIMENSION_SETS = [
    ["service.name"],
    ["label", "service.name"],
    ["service.name", "onlineEvaluationConfigId"],
    ["label", "service.name", "onlineEvaluationConfigId"],
]


def _scores(id, custom):
    """The name and the evaluator's ARN of each result that one evaluator gives for a turn."""
    if id.startswith(("Builtin.", "ThirdParty.")):
        return [(id, f"arn:aws:bedrock-agentcore:::evaluator/{id}")]
    name, arn = id[:-11], f"arn:aws:bedrock-agentcore:us-east-1:123456789012:evaluator/{id}"
    judge = custom.get(id, {}).get("EvaluatorConfig", {}).get("LlmAsAJudge", {})
    dimensions = judge.get("RatingScale", {}).get("MultiDimensional", [])
    return [(f"{name}/{each['DimensionName']}", arn) for each in dimensions] or [(name, arn)]


def _arrivals(chance, per_day, start, end):
    """At random, with a daily cycle from 0.3 times the mean at night to 1.7 times by day."""
    time = start
    while (time := time + chance.expovariate(1.7 * per_day / DAY)) < end:
        if chance.random() * 1.7 < 1 - 0.7 * math.cos(2 * math.pi * time / DAY):
            yield time
