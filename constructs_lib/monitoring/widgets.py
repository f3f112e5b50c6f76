"""The widgets of an evaluation dashboard, as JSON: a CDK object for each would be far slower."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from aws_cdk import Fn

from .. import limits
from ..context import StackContext
from ..evaluators.base import Better, Score
from ..tokens import is_token, number_text
from . import searches
from .metrics import COUNTS_NAMESPACE, HOUR
from .queries import Queries
from .watched import Watched

T = TypeVar("T")
Widget = dict[str, Any]

FULL_WIDTH, HEIGHT = 24, 6
_LINES_PER_GRAPH = 10
_MOST_SCORE_GRAPHS = 60  # beyond this, one graph for each config reads better
_MOST_PIES = 12
_MOST_CONFIGS_WITH_PIES = 10  # each pie runs a query over every log group
_SCORES_PER_TABLE = 40  # keeps a query within its 10,000 characters


class Widgets:
    def __init__(self, context: StackContext, configs: Sequence[Watched]) -> None:
        self._context, self._configs = context, configs
        self._logged = [config for config in configs if config.metrics.groups]
        self._queries = Queries(self._logged)

    def placed(self, top: int) -> list[Widget]:
        """Every widget, in rows from ``top`` down. Each section starts a row."""
        sections = [self._alarms(), self._scores()]
        if self._logged:
            sections += [self._traffic(), self._labels(), self._worst(), self._failures()]
        widgets = []
        for section in map(list, sections):
            for row in _chunks(section, FULL_WIDTH // section[0]["width"] if section else 1):
                width = FULL_WIDTH // len(row)
                for column, widget in enumerate(row):
                    widgets.append(widget | {"x": column * width, "y": top, "width": width})
                top += HEIGHT
        return widgets

    def _alarms(self) -> Iterator[Widget]:
        prefix = self._context.arn("cloudwatch", "alarm:")
        if is_token(prefix):
            # As one Fn::Sub, not three Refs, thousands of alarms still fit in a template.
            prefix = Fn.sub(
                "arn:${AWS::Partition}:cloudwatch:${AWS::Region}:${AWS::AccountId}:alarm:"
            )
        arns = [prefix + name for config in self._configs for name in config.alarms.by_name]
        parts = _chunks(arns, limits.ALARMS_PER_WIDGET)
        only_firing: dict[str, Any] = {"title": "Alarms that are firing", "states": ["ALARM"]}
        shown = only_firing if len(parts) > 1 else {"title": "Alarms"}
        for part in parts:
            yield _widget("alarm", 6, alarms=part, sortBy="stateUpdatedTimestamp", **shown)

    def _scores(self) -> Iterator[Widget]:
        by_score: defaultdict[object, list[tuple[Watched, Score]]] = defaultdict(list)
        for config in self._configs:
            for score in config.scores:
                if score.rubric.numerical:
                    by_score[_name(score), score.rubric].append((config, score))
        graphs = [part for lines in by_score.values() for part in _chunks(lines, _LINES_PER_GRAPH)]
        if len(graphs) <= _MOST_SCORE_GRAPHS:
            yield from map(self._score_graph, graphs)
            return
        for config in self._configs:
            line = [{"expression": searches.all_scores(config), "label": "${PROP('MetricName')}"}]
            marks = {t for given in config.alarms.thresholds.values() for t in given}
            yield self._graph(f"Scores of {config.title}", [line], **_annotations(marks))

    def _score_graph(self, lines: Sequence[tuple[Watched, Score]]) -> Widget:
        metrics = [
            [
                {
                    "expression": searches.score_history(config, score),
                    "label": f"{config.title} ${{PROP('MetricName')}}",
                }
            ]
            for config, score in lines
        ]
        marks = {t for c, score in lines for t in c.alarms.thresholds.get(score.title, ())}
        score = lines[0][1]
        extras = _annotations(marks)
        if bounds := score.rubric.bounds:
            extras["yAxis"] = {"left": {"min": bounds[0], "max": bounds[1]}}
        better = score.rubric.better
        direction = "" if better is Better.NEITHER else f" ({better.value} is good)"
        return self._graph(_name(score) + direction, metrics, **extras)

    def _traffic(self) -> Iterator[Widget]:
        for part in _chunks(self._logged, _LINES_PER_GRAPH):
            volume, failures = [], []
            for config in part:
                results, errors = count_names(config)
                volume.append([COUNTS_NAMESPACE, results, {"label": config.title}])
                search = searches.total_over_evaluators(errors)
                failures.append([{"expression": search, "label": config.title}])
            yield self._graph("Results per hour", volume, stat="Sum") | {"width": 12}
            yield self._graph("Failures per hour", failures) | {"width": 12}

    def _labels(self) -> Iterator[Widget]:
        labelled = [s for s in self._logged_scores() if s.rubric.labels != ()]
        labelled.sort(key=lambda score: score.rubric.numerical)  # the rest have a graph already
        if len(self._logged) <= _MOST_CONFIGS_WITH_PIES:
            for score in labelled[:_MOST_PIES]:
                title = f"Labels of {_name(score)}"
                yield self._log(title, self._queries.label_shares(score), view="pie", width=6)
        if len(labelled) > _MOST_PIES or len(self._logged) > 1:
            yield self._log("All labels", self._queries.label_counts(), width=6)

    def _worst(self) -> Iterator[Widget]:
        """A table for each scale and direction, since only like scores can be ranked."""
        alike: defaultdict[tuple[Better, str], list[Score]] = defaultdict(list)
        for score in self._logged_scores():
            rubric = score.rubric
            if rubric.numerical and rubric.better is not Better.NEITHER:
                scale = " to ".join(map(number_text, rubric.bounds or ())) or "no declared scale"
                alike[rubric.better, scale].append(score)
        for (better, scale), scores in alike.items():
            for part in _chunks(scores, _SCORES_PER_TABLE):
                title = f"Worst results ({scale}, {better.value} is good)"
                yield self._log(title, self._queries.worst(part, better))

    def _failures(self) -> Iterator[Widget]:
        yield self._log("Failures by type", self._queries.failures_by_type())

    def _logged_scores(self) -> list[Score]:
        """One of each, where configs share them."""
        scores = (score for config in self._logged for score in config.scores)
        return list({(s.member.stem or s.name, s.suffix, s.rubric): s for s in scores}.values())

    def _graph(self, title: str, metrics: list[Any], **extras: Any) -> Widget:
        region = self._context.region
        return _widget(
            "metric", 8, title=title, metrics=metrics, region=region, period=HOUR, **extras
        )

    def _log(self, title: str, query: str, view: str = "table", width: int = FULL_WIDTH) -> Widget:
        sources = "".join(f"SOURCE '{name}' | " for name in self._queries.log_groups)
        region = self._context.region
        return _widget("log", width, title=title, query=sources + query, view=view, region=region)


def count_names(config: Watched) -> tuple[str, str]:
    """The metrics of results and of errors, whose filters are made if they are missing."""
    metrics = config.metrics
    return metrics.count_results(by_evaluator=False), metrics.count_errors(by_evaluator=True)


def _name(score: Score) -> str:
    """The same for an evaluator and its copies."""
    return score.member.key.rpartition("/")[2] + score.suffix


def _annotations(thresholds: set[float]) -> dict[str, Any]:
    lines = [{"label": "threshold", "value": value} for value in sorted(thresholds)]
    return {"annotations": {"horizontal": lines}} if lines else {}


def _widget(kind: str, least_width: int, **properties: Any) -> Widget:
    return {"type": kind, "width": least_width, "height": HEIGHT, "properties": properties}


def _chunks(items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
