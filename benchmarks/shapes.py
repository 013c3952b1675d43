"""The models that the speed benchmarks time."""

from typing import NamedTuple

CELLS = ("tanh", "lstm", "gru")


class Shape(NamedTuple):
    vocab: int
    hidden: int
    batch: int
    window: int
    optimizer: str
    targets: tuple[float, float, float]  # times PyTorch's speed on one thread, for each cell
    layers: int = 1

    @property
    def rate(self) -> float:
        return 0.002 if self.optimizer == "adam" else 0.1


SHAPES = {
    "small": Shape(300, 32, 8, 16, "adam", (4, 1.5, 3)),
    "words": Shape(1000, 64, 16, 20, "adam", (2.5, 1.2, 2.2)),
    "characters": Shape(65, 128, 32, 50, "adam", (2.5, 1.1, 1.6)),
    "textbook": Shape(8000, 100, 1, 20, "sgd", (2, 1.5, 1.5)),
    "ptb": Shape(10_000, 200, 20, 35, "adam", (1.3, 1.1, 1.1)),
}
