"""In parallel: the rounds of a scan for one unit, above the states that the loop found."""

from functools import partial

from PySide6.QtCore import QSize

from rnnviz.analysis.parallel_scan import ParallelScan, parallel_scan, piece_of
from rnnviz.gui.kit.formatting import number
from rnnviz.gui.kit.widgets import label
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.views.common.measured import MeasuredView, Measurement
from rnnviz.gui.views.common.unit_box import UnitBox
from rnnviz.gui.views.linear.scan_canvas import ScanCanvas, short
from rnnviz.i18n import tr
from rnnviz.storage.tables import Table


class ScanView(MeasuredView):
    least_rest = 0.2

    def build(self) -> None:
        self.scan = Measurement[ParallelScan]()
        self.add_control(label(tr("Unit"), "caption"))
        self.unit = self.add_control(UnitBox(self.inspection))
        self.canvas = ScanCanvas(self.inspection)
        self.add_canvas(self.canvas)
        self.worked = label(wrap=True, rich=True)
        self.verdict = label(style="hint", wrap=True)
        self.body.addWidget(self.worked)
        self.body.addWidget(self.verdict)

    def refresh(self, frame: Frame) -> None:
        unit = self.inspection.unit
        self.unit.refresh(frame)
        steps = piece_of(frame.chain, frame.own_step(self.inspection.selected))
        work = partial(parallel_scan, frame.chain, steps, unit)
        self.measure(self.scan, frame, frame.chain, work, (frame.passage, steps, unit))
        scan = self.scan.result
        self.canvas.show_scan(scan)
        self.worked.setText(self._worked(scan) if scan else "")
        self.verdict.setText(_verdict(scan, len(frame.chain_steps)) if scan else "")
        hint = tr(
            "Each step multiplies the old state by A and adds b, and neither depends on that "
            "state. So neighbouring steps can be joined into one, all at the same time."
        )
        self.set_heading(tr("In parallel: unit {unit}", unit=unit), hint)

    def table(self, frame: Frame) -> Table:
        rows = []
        if (scan := self.scan.result) is not None:
            for r in range(scan.rounds + 1):
                for i, t in enumerate(scan.steps):
                    step = frame.chain_steps[t]
                    for n, entry in enumerate(scan.entries.tolist()):
                        numbers = (
                            scan.A.item(r, i, n, 0),
                            scan.b.item(r, i, n),
                            scan.loop.item(i, n),
                        )
                        rows.append((r, step, entry, *numbers))
        return Table(("round", "step", "entry", "A_first_column", "b", "loop"), rows)

    def figure_size(self, frame: Frame) -> QSize:
        return QSize(1100, 600)

    def _worked(self, scan: ParallelScan) -> str:
        """The selected box, with its real numbers."""
        r, i = self.canvas.chosen
        A, b, _ = scan.as_numbers()
        t = self.canvas.column_step(i)
        if r == 0:
            return tr("Step {t} works out its own A and b from the input alone.", t=t)
        other = i - 2 ** (r - 1)
        if other < 0:
            return tr("Step {t} already has its state, so round {r} leaves it alone.", t=t, r=r)
        words = tr(
            "In round {r}, step {t} (A₂, b₂) joins step {k} (A₁, b₁).",
            r=r,
            t=t,
            k=self.canvas.column_step(other),
        )
        new_A = "A = A₂ A₁"
        new_b = "b = A₂ b₁ + b₂"
        if A is not None:
            A1, A2, b1, b2 = (f"({short(v[r - 1, j], 3)})" for v in (A, b) for j in (other, i))
            new_A += f" = {A2} × {A1} = <b>{short(A[r, i], 3)}</b>"
            new_b += f" = {A2} × {b1} + {b2} = <b>{short(b[r, i], 3)}</b>"
        return f"{words}<br>{new_A}<br>{new_b}"


def _verdict(scan: ParallelScan, steps: int) -> str:
    sentences = [
        tr(
            "Rounds of the scan: {rounds}. Steps of the loop: {steps}. The largest difference "
            "between their states is {difference}.",
            rounds=scan.rounds,
            steps=len(scan.steps),
            difference=number(scan.difference, 1),
        )
    ]
    if steps > len(scan.steps):
        sentences.append(tr("This is one piece of the text. Press → or ← to reach the others."))
    if not scan.from_zero:
        sentences.append(tr("The first b includes what is kept of the state before."))
    A, _, _ = scan.as_numbers()
    if A is None:
        sentences.append(
            tr(
                "Here A is a {n} × {n} matrix for each unit, and the boxes show the first of b's "
                "{n} numbers. A join takes about {n} times the work of a step, so this scan is "
                "exact but costly. Real systems join short pieces in a cheaper form.",
                n=len(scan.entries),
            )
        )
    elif len(scan.entries) == 2:
        real, imaginary = sorted(scan.entries.tolist())
        sentences.append(
            tr("Units {a} and {b} together are one complex number.", a=real, b=imaginary)
        )
    return " ".join(sentences)
