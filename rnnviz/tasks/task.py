"""What every task provides."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from rnnviz.tasks.baselines import baseline_losses
from rnnviz.tasks.batches import Batches
from rnnviz.tasks.settings import TaskSettings
from rnnviz.text.corpus import Corpus


class Task(ABC):
    """A corpus as examples: how they are batched and scored, and what the screen calls them."""

    endless: ClassVar[bool] = False  # its examples are made afresh: no epochs, and no overfitting
    read_whole: ClassVar[bool] = False  # an example is never cut, as its point lies end to end
    by_accuracy: ClassVar[bool] = False  # accuracy tells more than the loss does
    solved_at: ClassVar[float] = float("inf")  # the accuracy at which there is no more to learn
    patience: ClassVar[int | None] = None  # updates to wait for a gain, if longer than usual
    text_settings: ClassVar[tuple[str, ...]]  # those that apply to it
    prefix_hint: ClassVar[str]  # to be translated, as is `corpus_summary`
    corpus_summary: ClassVar[str]

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus

    @abstractmethod
    def batches(self, settings: TaskSettings) -> Batches:
        """Raises RnnvizError for settings that it cannot be trained with."""

    def suited_settings(self, chosen: TaskSettings) -> dict[str, Any]:
        """Its own defaults, for whatever the user did not choose."""
        return {}

    def baselines(self, settings: TaskSettings) -> dict[str, float]:
        """The held-out losses of simpler models, by name."""
        return baseline_losses(self.corpus, settings)
