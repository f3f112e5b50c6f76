"""Takes a resolved template and log events, and lets time pass. Times are seconds from 0."""

import json

from .alarms import Alarm
from .filter_patterns import compile_pattern, compile_selector
from .metrics import STEP, Metrics


class CloudWatch:
    def __init__(self):
        self.now = 0
        self.metrics = Metrics()
        self.alarms = {}
        self._removed = []
        self._filters = []

    def deploy(self, resources):
        def of_type(kind):
            return [each["Properties"] for each in resources.values() if each["Type"] == kind]

        self._filters = [_Filter(properties) for properties in of_type("AWS::Logs::MetricFilter")]
        wanted = {each["AlarmName"]: each for each in of_type("AWS::CloudWatch::Alarm")}
        self._removed += [(name, self.alarms.pop(name)) for name in self.alarms.keys() - wanted]
        for name, properties in wanted.items():
            if name in self.alarms:
                self.alarms[name].update(properties)
            else:
                self.alarms[name] = Alarm(properties, self.metrics, self.now)

    def run(self, events, until):
        """``events``: (time, log group, a JSON object or plain text), in order of time."""
        for time, group, event in events:
            if time < until:
                self._advance(time)
                self.log(group, event, time)
        self._advance(until)

    def log(self, group, event, time):
        text, event = (event, None) if isinstance(event, str) else (json.dumps(event), event)
        for each in self._filters:
            if each.group == group and each.matches(text, event):
                each.publish(self.metrics, event, time)
        embedded = (event or {}).get("_aws", {})
        for directive in embedded.get("CloudWatchMetrics", []):
            for keys in directive["Dimensions"]:
                dimensions = [(key, event[key]) for key in keys]
                for metric in directive["Metrics"]:
                    name, dated = metric["Name"], embedded["Timestamp"] / 1000
                    self.metrics.put(
                        directive["Namespace"], name, dimensions, event[name], dated, time
                    )

    def firings(self):
        """The times at which each alarm that ever fired went to ALARM."""
        times = {}
        for name, alarm in [*self._removed, *self.alarms.items()]:
            for time, state in alarm.history:
                if state == "ALARM":
                    times.setdefault(name, []).append(time)
        return times

    def _advance(self, time):
        while self.now + STEP <= time:
            self.now += STEP
            self.metrics.reveal(self.now)
            for alarm in self.alarms.values():
                alarm.evaluate(self.now)


class _Filter:
    def __init__(self, properties):
        self.group = properties["LogGroupName"]
        self.matches = compile_pattern(properties["FilterPattern"])
        (self._metric,) = properties["MetricTransformations"]
        self._dimensions = [
            (each["Key"], compile_selector(each["Value"]))
            for each in self._metric.get("Dimensions", [])
        ]
        assert not self._dimensions or properties["FilterPattern"].startswith("{")

    def publish(self, metrics, event, time):
        dimensions = [(key, select(event)) for key, select in self._dimensions]
        if all(value is not None for _, value in dimensions):
            metric = self._metric
            namespace, name = metric["MetricNamespace"], metric["MetricName"]
            metrics.put(namespace, name, dimensions, float(metric["MetricValue"]), time, time)
