"""One metric alarm, by "Alarm evaluation" in the CloudWatch user guide."""

import operator

from .metric_math import compile_expression
from .metrics import DAY, HOUR, STEP

_COMPARISONS = {
    "GreaterThanThreshold": operator.gt,
    "GreaterThanOrEqualToThreshold": operator.ge,
    "LessThanThreshold": operator.lt,
    "LessThanOrEqualToThreshold": operator.le,
}
EXTRA_PERIODS = 2  # how much further than it needs CloudWatch looks, in the guide's examples


def decide(breaches, datapoints, periods, missing):
    """``breaches``: True, False or None for each period in range, the newest first."""
    real = [breach for breach in breaches if breach is not None][:periods]
    filled = {"breaching": periods - len(real), "notBreaching": 0}[missing]
    return "ALARM" if sum(real) + filled >= datapoints else "OK"


class Alarm:
    def __init__(self, properties, metrics, now):
        self.state = "INSUFFICIENT_DATA"
        self.history = []
        self._metrics = metrics
        warm_up = properties.get("WarmUpConfiguration", {})
        minutes = warm_up.get("WarmUpPeriodDurationInMinutes", 0)
        assert minutes <= 2880
        self._warm_until = now + 60 * minutes  # once, at creation
        self.update(properties)

    def update(self, properties):
        self._properties = properties
        queries = properties.get("Metrics") or [{"Id": "m", "MetricStat": _as_query(properties)}]
        stats = {query["Id"]: query["MetricStat"] for query in queries if "MetricStat" in query}
        (expression,) = [q["Expression"] for q in queries if "Expression" in q] or stats
        (self._period,) = {stat["Period"] for stat in stats.values()}
        self._periods = properties["EvaluationPeriods"]
        self._span = self._period * self._periods
        assert len(stats) <= 10 and self._period % STEP == 0
        assert self._span <= (DAY if self._period < HOUR else 7 * DAY)
        self._value = compile_expression(expression, list(stats))
        self._inputs = [(self._series(stat["Metric"]), stat["Stat"]) for stat in stats.values()]

    def evaluate(self, now):
        if self._span > DAY and now % HOUR:
            return  # a multi-day alarm is evaluated on the hour
        properties, in_range = self._properties, self._periods + EXTRA_PERIODS
        columns = [
            series.statistics(statistic, now // STEP, self._period // STEP, in_range)
            for series, statistic in self._inputs
        ]
        nothing = (None,) * len(columns)
        rows = zip(*columns, strict=True)
        values = [None if row == nothing else self._value(row) for row in rows]
        if now < self._warm_until and None in values[: self._periods]:
            return
        self._warm_until = 0  # it ends early once data fills the window
        compare, threshold = _COMPARISONS[properties["ComparisonOperator"]], properties["Threshold"]
        state = decide(
            [None if value is None else compare(value, threshold) for value in values],
            properties.get("DatapointsToAlarm", self._periods),
            self._periods,
            properties["TreatMissingData"],
        )
        if state != self.state:
            self.state = state
            self.history.append((now, state))

    def _series(self, metric):
        dimensions = [(each["Name"], each["Value"]) for each in metric.get("Dimensions", [])]
        return self._metrics.series(metric["Namespace"], metric["MetricName"], dimensions)


def _as_query(properties):
    return {"Metric": properties, "Period": properties["Period"], "Stat": properties["Statistic"]}
