"""Runs the default alarms and their rivals through the alarm model, and prints Markdown tables."""

import copy
import statistics
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from tests.alarm_model.cloudwatch import CloudWatch
from tests.alarm_model.metrics import DAY, HOUR
from tests.alarm_model.service import FAILED, Service, Verdict
from tests.support.apps import Builtin, config, new_stack
from tests.support.templates import ALARM, deployed, period_of

# Scores a day, with the number of seeded runs at that level.
LEVELS = {5: 40, 20: 40, 100: 40, 2000: 4, 10_000: 4}
ALARMS = {
    "Quality": "Builtin.InstructionFollowing Quality",
    "Safety": "Builtin.Harmfulness Safety",
    "Failures": "Builtin.InstructionFollowing Failures",
    "Silence": "Silence",
}
# Period in hours, then M of N.
RIVALS = {
    "Quality": [(24, 1, 1), (12, 1, 1), (6, 1, 1), (3, 1, 1)],
    "Safety": [(24, 1, 1), (6, 1, 1), (3, 1, 1), (1, 1, 1)],
    "Failures": [(1, 4, 24), (1, 3, 24), (1, 3, 12), (0.5, 4, 48), (0.5, 5, 48), (2, 3, 12)],
    "Silence": [(1, 96, 96), (1, 72, 72)],
}
GIVE_UP = 7 * DAY


def shape_of(alarm):
    return period_of(alarm) / HOUR, alarm.get("DatapointsToAlarm", 1), alarm["EvaluationPeriods"]


def reshaped(alarm, name, shape):
    hours, datapoints, periods = shape
    rival = copy.deepcopy(alarm) | {
        "AlarmName": name,
        "DatapointsToAlarm": datapoints,
        "EvaluationPeriods": periods,
    }
    for holder in [query.get("MetricStat", {}) for query in rival.get("Metrics", [])] or [rival]:
        holder["Period"] = int(hours * HOUR)
    return {"Type": ALARM, "Properties": rival}


def verdicts(per_day, fault=None, since=0):
    def verdict(name, time, chance):
        broken = fault if time >= since else None
        if broken == "Failures" or chance.random() < 0.02:
            return FAILED
        if name == "Builtin.Harmfulness":
            # In a small sample one harmful verdict is meant to fire, so it is no false alarm.
            rate = 0.2 if broken == "Safety" else 0.001 if per_day > 1000 else 0
            return Verdict("Harmful", 0) if chance.random() < rate else Verdict("Not Harmful", 1)
        success = 0.2 if broken == "Quality" else 0.85
        return Verdict("Yes", 1) if chance.random() < success else Verdict("No", 0)

    return verdict


def firings(template, kinds, events, until):
    resources = {id: r for id, r in template.resources.items() if r["Type"] != ALARM}
    for kind in kinds:
        for shape in RIVALS[kind]:
            resources[kind, shape] = reshaped(template.alarm(ALARMS[kind]), (kind, shape), shape)
    cloudwatch = CloudWatch()
    cloudwatch.deploy(resources)
    cloudwatch.run(events, until)
    return cloudwatch.firings()


def one_seed(template, per_day, seed):
    """Each rival's false alarms in 30 healthy days, and its time to fire on its fault."""
    service = Service(template)

    def events(verdict, end, idle=()):
        turns = 3 if seed % 2 else 1  # one result a session is also what session-level scores give
        return service.events(
            verdict, per_day=per_day, start=0, end=end, seed=seed, idle=idle, most_turns=turns
        )

    # Day 0 is a Monday. One weekend is dead, from Friday 18:00 to Monday 08:00.
    weekend = [(11 * DAY + 18 * HOUR, 14 * DAY + 8 * HOUR)]
    healthy = firings(template, ALARMS, events(verdicts(per_day), 30 * DAY, weekend), 30 * DAY)
    delays = {}
    since = 4 * DAY + int(DAY * (seed + 0.5) / LEVELS[per_day])  # spread over the day
    for kind in ALARMS:
        until = since + (2 * DAY if per_day > 1000 and kind != "Silence" else GIVE_UP)
        stream = events(verdicts(per_day, kind, since), since if kind == "Silence" else until)
        for rival, times in firings(template, [kind], stream, until).items():
            if later := [time - since for time in times if time > since]:
                delays[rival] = later[0]
    return {rival: len(times) for rival, times in healthy.items()}, delays


def cell(runs, rival):
    median = statistics.median(delays.get(rival, float("inf")) for _, delays in runs)
    delay = f"{median / HOUR:.1f} h" if median < GIVE_UP else "not in 7 days"
    return f"{delay}; {statistics.mean(false.get(rival, 0) for false, _ in runs):.2g}"


def main():
    stack = new_stack()
    config(stack, [Builtin.INSTRUCTION_FOLLOWING, Builtin.HARMFULNESS])
    template = deployed(stack)
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        pending = {
            level: [pool.submit(one_seed, template, level, seed) for seed in range(seeds)]
            for level, seeds in LEVELS.items()
        }
        runs = {level: [run.result() for run in each] for level, each in pending.items()}
    print("| Alarm | Shape |", " | ".join(f"{level:,} a day" for level in LEVELS), "|")
    print("|---" * (2 + len(LEVELS)) + "|")
    for kind, shapes in RIVALS.items():
        for shape in shapes:
            text = "{:g} h, {} of {}".format(*shape)
            if shape == shape_of(template.alarm(ALARMS[kind])):
                text = f"**{text}**"
            cells = (cell(runs[level], (kind, shape)) for level in LEVELS)
            print(f"| {kind} | {text} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
