"""The step-through: one text forward and one loss backward, an equation at a time."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QHideEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QToolButton

from rnnviz.analysis.walk.blocks import Block, Equation
from rnnviz.analysis.walk.chain_rule import chain_rule, factors_at
from rnnviz.analysis.walk.equations import equations
from rnnviz.analysis.walk.numbers import EntrySum, Walk, WeightIndex
from rnnviz.analysis.walk.stages import OF_THE_LOSS, UPDATING, Route, Stage
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.formatting import html
from rnnviz.gui.kit.widgets import STRETCH, column, label, panel, row, small_button
from rnnviz.gui.session.frame import Frame
from rnnviz.gui.views.common.base import View
from rnnviz.gui.views.common.network_parts import chain_name
from rnnviz.gui.views.common.signals import SignalKey
from rnnviz.gui.views.common.time_axis import gutters
from rnnviz.gui.views.walk import formulas, words
from rnnviz.gui.views.walk.chain_rule import ChainRuleCanvas
from rnnviz.gui.views.walk.controls import EntryPicker, WalkControls
from rnnviz.gui.views.walk.network import WalkNetwork
from rnnviz.gui.views.walk.one_unit import OneUnit
from rnnviz.gui.views.walk.position import Position
from rnnviz.gui.views.walk.scaling import NARROWEST, ScaledDiagram
from rnnviz.gui.views.walk.sheet import Sheet, plain, prepare
from rnnviz.gui.views.walk.tally import Tally
from rnnviz.gui.views.walk.typeset import lines_of
from rnnviz.i18n import tr
from rnnviz.model.inputs import OneHot
from rnnviz.progress import Progress
from rnnviz.storage.tables import Table

_STAGE_MS = 1800
_PATIENCE_MS = 200  # before old numbers give way to a word that new ones are coming


class WalkView(View):
    interval = 250
    hint_below = True

    def build(self) -> None:
        self.position = Position(self.inspection, self)
        self.network = WalkNetwork(self.inspection, self.position)
        self.tally = Tally(self.inspection, self.position)
        self.diagram = ScaledDiagram(self.position, self.network, self.tally)
        self.rule = ChainRuleCanvas()
        self.sheet = Sheet()
        self.one_unit = OneUnit(self.session)
        self.maths = self.one_unit.maths
        self.player = WalkControls()
        self.picker = EntryPicker()
        key = SignalKey(self.inspection, "s")
        self.caption = label(style="hint", rich=True)
        self._walk: Walk | None = None
        self._written: tuple[Stage, WeightIndex, str, list[Equation]] | None = None
        self._subject: tuple[object, ...] = ()
        self.clock = QTimer(self, interval=_STAGE_MS)
        self._patience = QTimer(self, interval=_PATIENCE_MS, singleShot=True)
        self.all_units_button = self._add_mode(
            tr("All units"), False, tr("Go through the steps one equation at a time.")
        )
        self.one_unit_button = self._add_mode(
            tr("One unit"), True, tr("All the equations of one step, with one unit's numbers.")
        )
        self.check = self.add_control(small_button(tr("Check the gradient…"), self._open_check))

        for canvas in (self.network, self.tally, self.rule, self.sheet, key, self.one_unit.network):
            self.add_canvas(canvas, place=False)
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.title_row.setStretch(0, 1000)
        if not self.figure:
            self.title.setFixedHeight(theme.px(20))
        self.hint.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.hint.setMinimumHeight(theme.px(30))  # two lines, so that nothing jumps
        legend = panel(row(self.picker, self.caption, STRETCH, label(tr("state s"), "hint"), key))
        self._layout = column(self.diagram, legend, self.rule, self.sheet, self.player, gap=2)
        for index, stretch in enumerate((9, 0, 3, 9)):
            self._layout.setStretch(index, stretch)
        self.all_units = panel(self._layout)
        self.body.addWidget(self.all_units)
        self.body.addWidget(self.one_unit)
        self.show_one_unit(False)
        if self.figure:
            self.player.hide()
            self.diagram.scroll_bar.setFixedHeight(0)
        if self.short:
            self.leave_out(self.diagram, legend, self.rule)

        for pointer in (self.network, self.rule):
            pointer.factor_pointed.connect(self.network.light)
            pointer.factor_pointed.connect(self.rule.light)
        self.network.stage_chosen.connect(self.go_to)
        self.tally.stage_chosen.connect(self.go_to)
        self.sheet.entry_chosen.connect(self._choose_entry)
        self.picker.edited.connect(self._on_picked)
        self.player.moved.connect(self._step_by_hand)
        self.player.jumped.connect(self._jump)
        self.player.play.toggled.connect(self._play)
        self.clock.timeout.connect(self._tick)
        self._patience.timeout.connect(self._show_waiting)
        self.inspection.option_changed.connect(self._on_option)

    @property
    def shows_one_unit(self) -> bool:
        return self.one_unit_button.isChecked()

    def show_one_unit(self, wanted: bool) -> None:
        """Shows one unit's equations in place of the stages, or the stages again."""
        self.player.play.setChecked(False)
        self.one_unit_button.setChecked(wanted)
        self.all_units_button.setChecked(not wanted)
        self.all_units.hide()  # or for a moment the window would need room for both
        self.one_unit.setVisible(wanted)
        self.all_units.setVisible(not wanted)
        self._refresh()

    def refresh(self, frame: Frame) -> None:
        if self.shows_one_unit:
            self.one_unit.refresh(frame)
            hint = tr("Click a step to see its equations. Press ↑ and ↓ for another unit.")
            self.set_heading(tr("One unit"), hint)
            return
        route = self._route(frame)
        entry = self._entry(frame, route)
        t = route.t
        chosen = self.inspection.options.walk_stage
        if chosen is not None:
            stage = route.nearest(*chosen)
        else:
            stage = route.first("total") if self.figure else route.stages[0]
        other_loss = chosen is not None and stage.kind in OF_THE_LOSS and chosen[1] != t
        if not self.figure and (chosen is None or other_loss):
            self.inspection.set_option("walk_stage", stage)
        self.position.move(route, stage)
        if stage.kind in UPDATING and self.session.running:  # it needs the optimizer's memory
            self.session.set_running(False)
        hint = words.explanation(frame, route, stage)
        if not self.figure:
            hint += " " + words.invitation(route, stage)
        self.set_heading(formulas.title(route, stage), hint)
        self.diagram.fit()
        self._show_rule(route, stage, entry)
        self.player.show_stage(stage.kind, route.kinds)
        shape = frame.model.matrix(entry.matrix).shape
        self.picker.show_entry(entry, shape, frame.model.cell.has_W)
        self.picker.setVisible(not stage.forward and not self.figure)
        self.caption.setText(self._caption(frame, stage, t, entry))
        self._request_numbers(frame, stage, t, entry)

    def table(self, frame: Frame) -> Table:
        if self.shows_one_unit:
            return self.maths.table(frame)
        rows: list[tuple[object, ...]] = []
        for block in (p for parts in self.sheet.equations for p in parts if isinstance(p, Block)):
            rows += [
                (plain(block.name), i.label, j.label, block.values[i.place, j.place])
                for i in lines_of(block.rows, len(block.values))
                for j in lines_of(block.columns, block.values.shape[1])
            ]
        if (found := self.tally.found) and not self.position.stage.forward:
            name, *place = self._entry(frame, self._route(frame))
            rows += [(f"{name} term k={k}", *place, found.terms[k]) for k in sorted(found.steps)]
            rows.append((f"{name} sum of terms", *place, found.total))
            rows.append((f"{name} finite difference", *place, found.finite_difference))
        return Table(("quantity", "row", "column", "value"), rows)

    def figure_size(self, frame: Frame) -> QSize:
        wanted = len(frame.passage) * theme.px(NARROWEST) + sum(gutters()) + 30
        return QSize(min(max(wanted, 860), 2400), 600)

    def go_to(self, kind: str, step: int) -> None:
        if (frame := self.inspection.frame) is not None:
            self.inspection.set_option("walk_stage", self._route(frame).nearest(kind, step))

    def showEvent(self, event: QShowEvent) -> None:
        walking = not (self.figure or self.shows_one_unit)
        if walking and self.session.running and not event.spontaneous():
            self.session.set_running(False)
        super().showEvent(event)

    def hideEvent(self, event: QHideEvent) -> None:
        self.player.play.setChecked(False)
        super().hideEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.shows_one_unit:
            super().keyPressEvent(event)
            return
        key = Qt.Key
        actions: dict[int, Callable[[], object]] = {
            key.Key_Right: partial(self._step_by_hand, 1),
            key.Key_Left: partial(self._step_by_hand, -1),
            key.Key_PageDown: partial(self._advance_a_step, 1),
            key.Key_PageUp: partial(self._advance_a_step, -1),
            key.Key_Home: self._go_to_start,
            key.Key_F: self._go_to_start,
            key.Key_B: partial(self.go_to, "error", 0),
            key.Key_End: partial(self.go_to, "total", 0),
            key.Key_P: self.player.play.toggle,
        }
        actions.get(event.key(), event.ignore)()

    def _add_mode(self, text: str, one_unit: bool, explanation: str) -> QToolButton:
        def pressed() -> None:
            if not one_unit:
                self.session.set_running(False)
            self.show_one_unit(one_unit)
            self.focus_content()

        made = self.add_control(small_button(text, pressed, explanation))
        made.setCheckable(True)
        return made

    def focus_content(self) -> None:
        network = self.one_unit.network if self.shows_one_unit else self.network
        network.setFocus()

    def _show_rule(self, route: Route, stage: Stage, entry: WeightIndex) -> None:
        matrix = {"term_W": "W", "term_U": "U"}.get(stage.kind, entry.matrix)
        self.network.matrix = matrix
        self.rule.show_rule(chain_rule(route, matrix), matrix, factors_at(route, stage.kind))
        self.rule.setVisible(self.network.has_chain_rule)
        # The sheet takes the chain rule's room, so that the network holds still.
        self._layout.setStretchFactor(self.sheet, 9 if self.network.has_chain_rule else 12)

    def _route(self, frame: Frame) -> Route:
        return Route(frame.model, frame.passage, self.inspection.selected)

    def _entry(self, frame: Frame, route: Route) -> WeightIndex:
        """The chosen one, or the nearest that this chain has."""
        name, row, column = self.inspection.options.walk_entry
        if name == "W" and not frame.model.cell.has_W:
            name = "U"
            column = self._column_with_a_gradient(frame, route, column)
        rows, columns = frame.model.matrix(name).shape
        return WeightIndex(name, max(0, min(row, rows - 1)), max(0, min(column, columns - 1)))

    def _column_with_a_gradient(self, frame: Frame, route: Route, column: int) -> int:
        """Most columns of a one-hot U belong to tokens that the text lacks, and have none."""
        if isinstance(frame.chain.x, OneHot):
            return int(frame.passage.input_ids[route.steps_back[0]])
        return column

    def _caption(self, frame: Frame, stage: Stage, t: int, entry: WeightIndex) -> str:
        if not stage.forward:
            name = words.entry_name(frame, entry)
            caption = html(tr("the terms of ∂E<sub>{t}</sub>/∂{entry}"), t=t, entry=name)
        elif self.figure:
            caption = ""
        else:
            text = tr("Click a step to go to it. The backward pass will follow E<sub>{t}</sub>.")
            caption = html(text, t=t)
        chain = chain_name(frame.model, frame.model.chain)
        return f"<b>{chain}</b>&nbsp; {caption}" if chain else caption

    def _request_numbers(self, frame: Frame, stage: Stage, t: int, entry: WeightIndex) -> None:
        # While training goes on, the last numbers stand until the next ones come.
        subject = (self.session.run if self.session.running else frame, frame.model.chain, t, entry)
        if subject != self._subject:
            self._subject = subject
            self.tally.found = None
            self._patience.start()

        symbols = formulas.symbols(frame, self._route(frame), stage, entry.matrix)

        def work_out(walk: Walk, progress: Progress) -> list[Equation]:
            found = equations(walk, stage, entry, frame.snapshot.checkpoint)
            prepare(symbols, found)
            return found

        def read(walk: Walk) -> None:
            self.analyse(
                (walk, stage, subject),
                partial(work_out, walk),
                partial(self._on_equations, stage, entry, symbols),
                quick=True,
            )
            done = partial(self._on_sum, subject)
            self.analyse((walk, subject), partial(walk.entry_sum, entry), done, key="sum")

        def walked(walk: Walk) -> None:
            self._walk = walk
            if self.inspection.frame is frame:
                self._refresh()  # the stage may have moved meanwhile
            elif subject == self._subject:
                read(walk)

        held = self._walk
        if held and (held.model, held.passage, held.t) == (frame.model, frame.passage, t):
            read(held)
        else:
            work = partial(Walk, frame.model, frame.passage, t)
            self.analyse((frame, t), work, walked, key="walk", quick=True)

    def _on_equations(
        self, stage: Stage, entry: WeightIndex, symbols: str, found: list[Equation]
    ) -> None:
        self._patience.stop()
        self._written = stage, entry, symbols, found
        self._write()

    def _on_sum(self, subject: tuple[object, ...], found: EntrySum) -> None:
        if subject == self._subject:
            self.tally.found = found
            self._write()

    def _write(self) -> None:
        if self._written is not None and (frame := self.inspection.frame) is not None:
            stage, entry, symbols, found = self._written
            accounts = []
            if stage == self.position.stage and stage.kind == "total":
                accounts = words.accounts(frame, stage.step, entry, self.tally.found)
            self.sheet.write(symbols, found, accounts, "forward" if stage.forward else "gradient")

    def _show_waiting(self) -> None:
        self._written = None
        self.sheet.write("", [], [], "forward")

    def _on_option(self, name: str) -> None:
        stage = self.inspection.options.walk_stage if name == "walk_stage" else None
        if stage and stage[0] in OF_THE_LOSS and stage[1] != self.position.t:
            self.inspection.select(stage[1])

    def _choose_entry(self, entry: WeightIndex) -> None:
        self.inspection.set_option("walk_entry", entry)

    def _on_picked(self, entry: WeightIndex) -> None:
        if (frame := self.inspection.frame) is None:
            return
        route = self._route(frame)
        if entry.matrix == "U" and self._entry(frame, route).matrix == "W":
            entry = entry._replace(column=self._column_with_a_gradient(frame, route, entry.column))
        self._choose_entry(entry)

    def _go_to_start(self) -> None:
        if (frame := self.inspection.frame) is not None:
            self.go_to(*self._route(frame).stages[0])

    def _advance_a_step(self, by: int) -> None:
        if (frame := self.inspection.frame) is not None:
            route = self._route(frame)
            self.go_to(*route.moved_a_step(route.nearest(*self.position.stage), by))

    def _advance(self, by: int) -> None:
        if (frame := self.inspection.frame) is not None:
            route = self._route(frame)
            self.go_to(*route.moved(route.nearest(*self.position.stage), by))

    def _step_by_hand(self, by: int) -> None:
        self.player.play.setChecked(False)
        self._advance(by)

    def _jump(self, kind: str, to_start: bool) -> None:
        here = self.position.stage
        forward = Stage(kind, 0).forward
        if to_start and forward:
            self._go_to_start()
        elif forward == here.forward:
            self.go_to(kind, self.position.step)
        else:
            self.go_to(kind, self.position.t)
        if (route := self.position.route) is not None:  # the click has toggled its button
            self.player.show_stage(self.position.stage.kind, route.kinds)

    def _play(self, playing: bool) -> None:
        if not playing:
            self.clock.stop()
            return
        self.clock.start()
        if self.position.stage.kind == "after":
            self._go_to_start()
        else:
            self._tick()

    def _tick(self) -> None:
        self._advance(1)
        if self.position.stage.kind == "after":
            self.player.play.setChecked(False)

    def _open_check(self) -> None:
        from rnnviz.gui.dialogs.check import open_check_dialog

        open_check_dialog(self.window(), self.session)
