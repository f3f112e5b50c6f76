"""The model against the worked examples in AWS's guides."""

import pytest

from tests.alarm_model.alarms import decide
from tests.alarm_model.filter_patterns import compile_pattern
from tests.alarm_model.metric_math import compile_expression
from tests.alarm_model.metrics import HOUR, STEP, Metrics


@pytest.mark.parametrize(
    ("points", "datapoints", "if_breaching", "if_not_breaching"),
    [
        ("0-X-X", 3, "OK", "OK"),
        ("0----", 3, "OK", "OK"),
        ("-----", 3, "ALARM", "OK"),
        ("0XX-X", 3, "ALARM", "ALARM"),
        ("--X--", 3, "ALARM", "OK"),
        ("0-X-X", 2, "ALARM", "ALARM"),
        ("00X0X", 2, "ALARM", "ALARM"),
        ("0-X--", 2, "ALARM", "OK"),
        ("----0", 2, "ALARM", "OK"),
        ("---X-", 2, "ALARM", "OK"),
    ],
)
def test_missing_data(points, datapoints, if_breaching, if_not_breaching):
    breaches = [{"0": False, "X": True, "-": None}[point] for point in reversed(points)]
    assert decide(breaches, datapoints, 3, "breaching") == if_breaching
    assert decide(breaches, datapoints, 3, "notBreaching") == if_not_breaching


def test_metric_math():
    rows = list(zip([30, 20, 0, 0], [20, None, 20, None], strict=True))

    def series(expression):
        return list(map(compile_expression(expression, ["a", "b"]), rows))

    assert series("a < b") == [0, 0, 1, 0]
    assert series("a / b") == [1.5, None, 0, None]
    assert series("IF(a > 0, b)") == [20, 0, None, None]
    assert series("IF(a > 0, b, 5)") == [20, 0, 5, 5]


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        ('{ $.eventType = "UpdateTrail" }', True),
        ('{ $.eventType = "Update*" }', True),
        ('{ $.eventType = "Update" }', False),
        ("{ $.eventType = %^Trail% }", False),
        ("{ ($.['cluster.name'] = \"c\") && ($.user.id = 1) }", True),
        ('{ $.cluster.name = "c" }', False),
        ("{ $.user.id = 1 || $.user.id = 2 && $.missing = 3 }", True),
    ],
)
def test_filter_patterns(pattern, matches):
    event = {"eventType": "UpdateTrail", "cluster.name": "c", "user": {"id": 1}}
    assert compile_pattern(pattern)("", event) == matches


@pytest.mark.parametrize(
    "pattern", ['{ $.a = "x"y" }', "{ $.a = %(a|b)% }", "{ $.a = %é% }", "{ ($.a = 1 }", "a.b"]
)
def test_bad_filter_patterns(pattern):
    with pytest.raises(SyntaxError):
        compile_pattern(pattern)


@pytest.mark.parametrize(("age", "delay"), [(2, 0), (3, 2), (24, 48)])
def test_old_points_show_late(age, delay):
    metrics = Metrics()
    metrics.put("N", "M", [], 1, 0, age * HOUR)

    def count_at(now):
        metrics.reveal(now)
        return metrics.series("N", "M", []).statistics("Sum", now // STEP, now // STEP, 1)

    assert count_at((age + delay) * HOUR - STEP) == ([None] if delay else [1])
    assert count_at((age + delay) * HOUR) == [1]
