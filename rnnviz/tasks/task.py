"""What every task provides."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from rnnviz.i18n import translatable
from rnnviz.tasks.baselines import baseline_losses
from rnnviz.tasks.batches import Batches
from rnnviz.tasks.settings import TaskSettings
from rnnviz.tasks.spans import HeldOut, all_spans, quick_spans
from rnnviz.text.corpus import Corpus


class Task(ABC):
    """A corpus as examples: how they are batched and scored, and what the screen calls them."""

    endless: ClassVar[bool] = False  # its examples are made afresh: no epochs, and no overfitting
    read_whole: ClassVar[bool] = False  # an example is never cut, as its point lies end to end
    by_accuracy: ClassVar[bool] = False  # accuracy tells more than the loss does
    solved_at: ClassVar[float] = float("inf")  # the accuracy at which there is no more to learn
    patience: ClassVar[int | None] = None  # updates to wait for a gain, if longer than usual
    lead: ClassVar[int] = 1  # 1 if the boundary is read first, as x_0
    unused: ClassVar[tuple[str, ...]]  # the settings that do not apply to it
    # Words for the screen, to be translated.
    prefix_hint: ClassVar[str]
    corpus_summary: ClassVar[str]
    target_name: ClassVar[str] = translatable("next y<sub>t</sub>")
    prediction_title: ClassVar[str] = translatable("Predict the next word")

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus

    @abstractmethod
    def batches(self, settings: TaskSettings) -> Batches:
        """Raises RnnvizError for settings that it cannot be trained with."""

    @property
    def longest(self) -> int:
        """The most steps in an example that is read whole."""
        return 0

    def held_out(self, settings: TaskSettings, quick: bool = False) -> HeldOut:
        """All of it, or an even sample that is quick to score."""
        spans = quick_spans if quick else all_spans
        return spans(self.corpus.valid, settings, self.corpus.vocabulary)

    def shape(self, settings: TaskSettings) -> dict[str, Any]:
        """What it adds to the network's Architecture."""
        return {}

    def suited_settings(self, chosen: TaskSettings) -> dict[str, Any]:
        """Its own defaults, for whatever the user did not choose."""
        return {}

    def baselines(self, settings: TaskSettings) -> dict[str, float]:
        """The held-out losses of simpler models, by name."""
        return baseline_losses(self.corpus, settings)

    def accuracy_baselines(self) -> dict[str, float]:
        """The held-out accuracies of simpler methods, by a name to translate."""
        return {}
