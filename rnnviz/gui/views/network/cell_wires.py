"""Finds each wire a way between the parts of a cell's diagram, along the lines of a grid."""

import heapq
from collections import defaultdict
from itertools import groupby, pairwise
from typing import NamedTuple

from rnnviz.model.cells.diagram import Part, Wire

Place = tuple[float, float]  # a column and a row. Halves lie in the gaps between them.
_WAYS = ((0.5, 0.0), (0.0, 0.5), (0.0, -0.5), (-0.5, 0.0))
# What each costs, against 1 for a move.
_IN_A_GAP = 0.4
_LEFTWARD = 1.5
_BEND = 2
_SECOND_EXIT = 3
_CROSSING = 4
_OVERLAP = 100


class Segment(NamedTuple):
    """A length of line between two parts or forks. Before a fork, several wires share it."""

    wires: tuple[Wire, ...]
    places: list[Place]
    leaves_source: bool
    reaches_target: bool


class Router:
    """Dijkstra's search, for one wire at a time. Wires from one part branch off each other."""

    def __init__(self, places: dict[Part, Place], last_column: int, top_row: int) -> None:
        self.cost = 0.0  # of all the wires so far
        self._places = places
        self._blocked = set(places.values())
        self._right = last_column + 0.5
        self._top = top_row + 0.5
        self._paths: dict[Part, list[list[Place]]] = defaultdict(list)
        self._moves: set[tuple[Place, Place]] = set()
        self._passed: set[Place] = set()

    def route(self, wire: Wire) -> list[Place]:
        goal = self._places[wire.target]
        earlier = self._paths[wire.source]
        queue = [(_SECOND_EXIT if earlier else 0.0, [self._places[wire.source]])]
        queue += [(0.0, path[:end]) for path in earlier for end in range(2, len(path))]
        heapq.heapify(queue)
        own = {place for path in earlier for place in path[:-1]}
        seen = set()
        while True:  # the gaps are never blocked, so there is always a way
            cost, path = heapq.heappop(queue)
            if path[-1] == goal:
                break
            if tuple(path[-2:]) in seen:
                continue
            seen.add(tuple(path[-2:]))
            for across, up in _WAYS:
                place = (path[-1][0] + across, path[-1][1] + up)
                inside = 0 <= place[0] <= self._right and 0.5 <= place[1] <= self._top
                if place == goal or (inside and place not in self._blocked and place not in own):
                    heapq.heappush(queue, (cost + self._price(path, place, own), [*path, place]))
        self.cost += cost
        earlier.append(path)
        self._passed.update(path[1:-1])
        self._moves.update(pairwise(path), pairwise(path[::-1]))
        return path

    def _price(self, path: list[Place], place: Place, own: set[Place]) -> float:
        here = path[-1]
        price = 1.0
        sideways = place[1] == here[1]
        line = place[1] if sideways else place[0]
        if line % 1:
            price += _IN_A_GAP
        if place[0] < here[0]:
            price += _LEFTWARD
        bends = len(path) > 1 and sideways != (here[1] == path[-2][1])
        if bends:
            price += _BEND
        if here in self._passed and here not in own:
            price += _OVERLAP if bends else _CROSSING
        if (here, place) in self._moves:
            price += _OVERLAP
        return price


def stretches(paths: dict[Wire, list[Place]]) -> list[Segment]:
    """Cuts the paths at every fork."""
    sharing: dict[tuple[Part, Place, Place], list[Wire]] = defaultdict(list)
    for wire, path in paths.items():
        for start, end in pairwise(path):
            sharing[wire.source, start, end].append(wire)
    found = []
    for wire, path in paths.items():
        users = [tuple(sharing[wire.source, start, end]) for start, end in pairwise(path)]
        first = 0
        for wires, moves in groupby(users):
            last = first + len(list(moves))
            if wires[0] == wire:  # the others would only repeat it
                corners = _corners(path[first : last + 1])
                found.append(Segment(wires, corners, first == 0, last == len(users)))
            first = last
    return found


def _corners(path: list[Place]) -> list[Place]:
    """The ends, and each place where it turns."""
    threes = zip(path, path[1:], path[2:], strict=False)
    turns = [here for back, here, ahead in threes if back[0] != ahead[0] and back[1] != ahead[1]]
    return [path[0], *turns, path[-1]]
