"""The metric store, with CloudWatch's delays for back-dated points."""

import heapq
from collections import defaultdict
from itertools import count

HOUR, DAY = 3600, 86400
STEP = 300  # CloudWatch evaluates each minute; the model, each five


class Series:
    """Running totals by step, so that any period's statistic is a subtraction."""

    def __init__(self):
        self._steps = defaultdict(lambda: [0, 0.0])
        self._counts, self._sums = [0], [0.0]
        self._oldest_change = 0

    def add(self, step, value):
        totals = self._steps[step]
        totals[0] += 1
        totals[1] += value
        if step < self._oldest_change:
            self._oldest_change = step

    def statistics(self, statistic, end, period, periods):
        """One value or None for each period before step ``end``, the newest first."""
        del self._counts[self._oldest_change + 1 :], self._sums[self._oldest_change + 1 :]
        for step in range(len(self._counts) - 1, end):
            samples, total = self._steps.get(step, (0, 0))
            self._counts.append(self._counts[-1] + samples)
            self._sums.append(self._sums[-1] + total)
        self._oldest_change = len(self._counts) - 1
        counts, sums, values = self._counts, self._sums, []
        for _ in range(periods):
            start = max(end - period, 0)
            if not (samples := counts[end] - counts[start]):
                values.append(None)
            elif statistic == "SampleCount":
                values.append(samples)
            else:
                divisor = {"Sum": 1, "Average": samples}[statistic]
                values.append(round((sums[end] - sums[start]) / divisor, 8))
            end = start
        return values


class Metrics:
    def __init__(self):
        self._series = defaultdict(Series)
        self._delayed = []
        self._order = count()

    def series(self, namespace, name, dimensions):
        """Only the very same set of dimensions finds a series."""
        return self._series[namespace, name, frozenset(dimensions)]

    def put(self, namespace, name, dimensions, value, timestamp, now):
        if not all(text.isascii() and text.isprintable() for _, text in dimensions):
            return  # not a valid dimension value
        series, step, age = (
            self.series(namespace, name, dimensions),
            int(timestamp // STEP),
            now - timestamp,
        )
        if age < 3 * HOUR:
            series.add(step, value)
        elif age < 14 * DAY:
            visible = now + (48 * HOUR if age >= DAY else 2 * HOUR)
            heapq.heappush(self._delayed, (visible, next(self._order), series, step, value))

    def reveal(self, now):
        while self._delayed and self._delayed[0][0] <= now:
            _, _, series, step, value = heapq.heappop(self._delayed)
            series.add(step, value)
