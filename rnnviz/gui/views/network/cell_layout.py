"""Puts the parts of a cell's diagram on a grid of columns and rows, with row 0 at the bottom.

The blocks of `a` stand in row 0, above the rails from W and U. Each part of the state that
bypasses W has a *road* of its own along the top. The other operations are strung into *lanes*,
which run from left to right in the rows between.
"""

from dataclasses import dataclass
from functools import cache
from itertools import count

from rnnviz.gui.views.network.cell_wires import Place, Router, Segment, stretches
from rnnviz.model.cells.diagram import Diagram, Kind, Part, Wire

W_RAIL = -1
U_RAIL = -2
_BESIDE = 0.2  # how far from a block's middle its rails come in, in columns
_IN_ROW_0: tuple[Kind, ...] = ("block", "parameter")
Lane = list[Part]


@dataclass(frozen=True, eq=False)
class CellLayout:
    diagram: Diagram
    places: dict[Part, Place]
    stretches: list[Segment]
    roads: list[int]  # the rows in which a part of the state goes right through the cell
    columns: int
    rows: int  # from row 0 up


@cache
def layout_of(diagram: Diagram) -> CellLayout:
    if diagram.of_kind("step"):
        return _closed_layout(diagram)
    roads = _roads(diagram)
    columns = _Columns(diagram, roads)
    # Which of two lanes should be the lower shows only once the wires are laid.
    orders = (columns.lanes, columns.lanes[::-1])
    attempts = [_open_layout(diagram, roads, columns.of, lanes) for lanes in orders]
    return min(attempts, key=lambda attempt: attempt[0])[1]


def _roads(diagram: Diagram) -> list[Lane]:
    """From each part of the previous state, the shortest way to its new value. That of s is first.

    If operations read it but there is no such way, the road ends where it starts.
    """
    roads: list[Lane] = []
    for before in sorted(diagram.of_kind("before"), key=lambda part: part.symbol != "s"):
        if all(wire.target.kind == "W" for wire in diagram.out_of(before)):
            continue
        seen = {part for road in roads for part in road}
        ways = {before: [before]}
        queue = [before]
        for part in queue:
            for wire in diagram.out_of(part):
                if wire.target.kind in ("operation", "after") and wire.target not in seen:
                    seen.add(wire.target)
                    ways[wire.target] = [*ways[part], wire.target]
                    queue.append(wire.target)
        roads.append(ways.get(diagram.state("after", before.symbol), [before]))
    return sorted(roads, key=lambda road: (road[0].symbol != "s", len(road) > 1))


class _Columns:
    """Gives each part a column, from the left, and strings the operations into lanes."""

    def __init__(self, diagram: Diagram, roads: list[Lane]) -> None:
        self.of: dict[Part, int] = dict.fromkeys(diagram.of_kind("before"), 0)
        self.lanes: list[Lane] = []
        self._diagram = diagram
        self._roads = {part: road for road in roads for part in road}
        self._free = 1  # the first column in which a block has nothing over it
        self._used: set[Part] = set()
        for after in sorted(diagram.of_kind("after"), key=lambda part: part not in self._roads):
            self._place(diagram.into(after)[0].source)

    def _place(self, part: Part, least: int = 1) -> None:
        if part in self.of:
            return
        if part.kind in _IN_ROW_0:
            self.of[part] = max(self._free, least)
            self._free = self.of[part] + 1
            return

        sources = sorted((wire.source for wire in self._diagram.into(part)), key=self._turn)
        for source in sources:
            if source.kind not in _IN_ROW_0:
                self._place(source)
        previous = self._string(part, sources)
        column = 1 if previous is None else self.of[previous] + 1
        stands_on_a_source = False
        for source in sources:
            self._place(source, column)
            if source in self._used or source in self._roads or source is previous:
                column = max(column, self.of[source] + 1)
            else:
                column = max(column, self.of[source])
                stands_on_a_source = True
        self._used.update(sources)
        hangs_from_a_road = previous is None and all(source in self._roads for source in sources)
        if hangs_from_a_road:
            column = max(column, self._free)
        self.of[part] = column
        if previous is not None or stands_on_a_source or hangs_from_a_road:
            self._free = max(self._free, column + 1)

    def _turn(self, part: Part) -> tuple[bool, bool, bool]:
        """A road is placed first and a block last. A gate comes before what it scales."""
        return part not in self._roads, part.kind in _IN_ROW_0, not part.is_gate

    def _string(self, part: Part, sources: list[Part]) -> Part | None:
        """Puts it in a lane, unless it is on a road. Returns the part on its left there."""
        if road := self._roads.get(part):
            return road[road.index(part) - 1]
        for source in sources:
            for lane in self.lanes:
                if lane[-1] is source:
                    lane.append(part)
                    return source
        self.lanes.append([part])
        return None


def _lane_rows(diagram: Diagram, columns: dict[Part, int], lanes: list[Lane]) -> dict[Part, int]:
    """Each lane takes the lowest row that has room, above any lanes that feed it."""
    rows: dict[Part, int] = {}
    taken: set[tuple[int, int]] = set()
    lane_of = {part: lane for lane in lanes for part in lane}

    def place(lane: Lane) -> None:
        if lane[0] in rows:
            return
        rows.update(dict.fromkeys(lane, 0))  # for now, as two lanes may feed each other
        sources = [wire.source for part in lane for wire in diagram.into(part)]
        feeders = [source for source in sources if source in lane_of and source not in lane]
        for feeder in feeders:
            place(lane_of[feeder])
        blocks = [wire.source for wire in diagram.into(lane[0]) if wire.source.kind in _IN_ROW_0]
        first = min(columns[part] for part in (lane[0], *blocks))
        last = columns[lane[-1]]
        if any(wire.target.kind == "after" for wire in diagram.out_of(lane[-1])):
            last = max(columns.values())
        span = range(first, last + 1)
        lowest = 1 + max((rows[feeder] for feeder in feeders), default=0)
        row = next(row for row in count(lowest) if taken.isdisjoint((c, row) for c in span))
        taken.update((column, row) for column in span)
        rows.update(dict.fromkeys(lane, row))

    for lane in lanes:
        place(lane)
    return rows


def _open_layout(
    diagram: Diagram, roads: list[Lane], columns: dict[Part, int], lanes: list[Lane]
) -> tuple[float, CellLayout]:
    """With what its wires cost."""
    rows = dict.fromkeys(diagram.of_kind(*_IN_ROW_0), 0) | _lane_rows(diagram, columns, lanes)
    first_road = 1 + max(rows.values(), default=0)
    if roads and roads[0][0].symbol != "s":
        first_road = max(first_road, 2)  # s needs a row under them
    for row, road in enumerate(roads, first_road):
        rows |= dict.fromkeys(road, row)
    for after in sorted(diagram.of_kind("after"), key=lambda part: part.symbol != "s"):
        if after not in rows:
            taken = {0, *(rows.get(other) for other in diagram.of_kind("after"))}
            start = rows[diagram.into(after)[0].source]
            rows[after] = next(row for row in count(start) if row not in taken)
    for before in diagram.of_kind("before"):
        rows.setdefault(before, 1)  # this is s, which only W reads

    last = 1 + max(columns.values())
    places: dict[Part, Place] = {part: (columns.get(part, last), row) for part, row in rows.items()}
    through = [rows[road[0]] for road in roads if len(road) > 1]
    return _wired(diagram, places, {}, through)


def _closed_layout(diagram: Diagram) -> CellLayout:
    """One large box, with the blocks under it and a row for each part of the state."""
    (step,) = diagram.of_kind("step")
    blocks = [wire.source for wire in diagram.into(step) if wire.source.kind == "block"]
    rows = {wire.target.symbol: row for row, wire in enumerate(diagram.out_of(step), 1)}
    places: dict[Part, Place] = {block: (column, 0) for column, block in enumerate(blocks, 1)}
    places |= {part: (0, rows[part.symbol]) for part in diagram.of_kind("before")}
    places |= {part: (len(blocks) + 1, rows[part.symbol]) for part in diagram.of_kind("after")}
    paths: dict[Wire, list[Place]] = {}
    for wire in diagram.into(step):
        column, row = places[wire.source]
        paths[wire] = [(column, row), (max(column, 1), max(row, 1))]
    for wire in diagram.out_of(step):
        column, row = places[wire.target]
        paths[wire] = [(column - 1, row), (column, row)]
    places[step] = (1, 1)
    return _wired(diagram, places, paths, [])[1]


def _wired(
    diagram: Diagram, places: dict[Part, Place], paths: dict[Wire, list[Place]], roads: list[int]
) -> tuple[float, CellLayout]:
    """Adds U, W and V with their rails, and lays every wire that has no path yet."""
    last = int(max(column for column, _ in places.values()))
    top = int(max(row for _, row in places.values()))
    outside: dict[str, Place] = {
        "W": (0, 0),
        "x": (0, U_RAIL),
        "U": (0.85, U_RAIL),
        "V": (last, 0),
        "output": (last, U_RAIL),
    }
    places = places | {part: outside[part.kind] for part in diagram.parts if part.kind in outside}
    for wire in diagram.wires:
        if wire.source.kind in ("x", "V"):
            paths[wire] = [places[wire.source], places[wire.target]]
    for matrix in diagram.of_kind("W", "U"):
        side = -_BESIDE if matrix.kind == "W" else _BESIDE
        rail = W_RAIL if matrix.kind == "W" else U_RAIL
        along = [places[matrix]]
        if matrix.kind == "W":
            along.append((0, rail))
        for wire in sorted(diagram.out_of(matrix), key=lambda wire: places[wire.target]):
            column = places[wire.target][0] + side
            along.append((column, rail))
            paths[wire] = [*along, (column, 0)]

    def turn(wire: Wire) -> tuple[bool, bool, float]:
        """Straight wires go first, and short ones before long."""
        across = abs(places[wire.source][0] - places[wire.target][0])
        up = abs(places[wire.source][1] - places[wire.target][1])
        return up > 0, across > 0, across + up

    router = Router(places, last, top)
    for wire in sorted((wire for wire in diagram.wires if wire not in paths), key=turn):
        paths[wire] = router.route(wire)
    return router.cost, CellLayout(diagram, places, stretches(paths), roads, last + 1, top + 1)
