"""The confusion matrix of the commonest classes, with a count in each cell."""

from collections import Counter
from typing import Any

import numpy as np
import pyqtgraph as pg

from rnnviz.gui.kit import theme
from rnnviz.gui.kit.colour_maps import SEQUENTIAL, coloured, ink_on
from rnnviz.gui.kit.painting import text_width
from rnnviz.gui.views.common.base import View
from rnnviz.gui.views.common.chart import Axis, Chart, Heatmap
from rnnviz.gui.views.common.chart_widget import ChartWidget
from rnnviz.i18n import tr

_MOST_CLASSES = 20


class ConfusionChart(ChartWidget):
    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._counts: list[Any] = []
        self._shown: object = None

    def show_counts(self, pair_counts: Counter[tuple[str, str]]) -> None:
        """`pair_counts` says how often each (truth, guess) occurs."""
        if self._shown == (pair_counts, self.size()):
            return
        self._shown = (pair_counts, self.size())
        totals: Counter[str] = Counter()
        for (truth, guess), count in pair_counts.items():
            totals[truth] += count
            totals[guess] += 0  # a class that is only ever guessed has a column too
        ranked = sorted(totals, key=lambda label: (-totals[label], label))
        guesses = self._that_fit(ranked)
        truths = guesses[::-1]  # the y axis rises, and the first class belongs at the top
        counts = np.array([[pair_counts[truth, guess] for truth in truths] for guess in guesses])
        shares = counts / np.maximum([totals[truth] for truth in truths], 1)

        note = ""
        if len(guesses) < len(ranked):
            note = tr(
                "The {count} commonest of {total:,} classes", count=len(guesses), total=len(ranked)
            )
        places = np.arange(len(guesses), dtype=float)
        cells = Heatmap(tr("share of the row"), places, places, shares, limits=(0, 1))
        x = Axis(tr("guess"), labels=guesses)
        y = Axis(tr("true"), labels=truths)
        self.show_chart(Chart(x, y, [cells] if guesses else [], note=note))

        for item in self._counts:
            self.plot.item.removeItem(item)
        self._counts = []
        for i, j in np.argwhere(counts).tolist():
            ink = ink_on(coloured(shares[i : i + 1, j : j + 1], SEQUENTIAL)[0, 0])
            item = pg.TextItem(str(counts[i, j]), ink, anchor=(0.5, 0.5))
            item.setFont(theme.font(12 if len(guesses) < 6 else 10))
            item.setPos(i, j)
            item.setZValue(10)
            self.plot.item.addItem(item, ignoreBounds=True)
            self._counts.append(item)

    def _that_fit(self, labels: list[str]) -> list[str]:
        """As many as leave room for every name on both axes."""
        rows = (self.height() - theme.px(90)) // theme.px(14)
        labels = labels[: max(2, min(rows, _MOST_CLASSES))]
        widest = max((text_width(label[:14], 10) for label in labels), default=0)
        columns = int((self.width() - theme.px(70)) // (widest + theme.px(9)))
        return labels[: max(2, columns)]
