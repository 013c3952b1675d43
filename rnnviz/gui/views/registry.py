"""Every view by name. Free of Qt, so that --help can list them."""

from typing import NamedTuple

from rnnviz.i18n import translatable


class ViewSpec(NamedTuple):
    label: str
    path: str  # of its class, within views/
    of_sentence: bool = True  # whether it depends on the sentence, or on the layer beside that
    needs: str = ""  # among a model's `offers`; several are parted by commas

    def suits(self, offers: frozenset[str]) -> bool:
        return not self.needs or offers.issuperset(self.needs.split(", "))


VIEWS = {
    "network": ViewSpec(translatable("Unrolled network"), "network.view.NetworkView"),
    "states": ViewSpec(translatable("Hidden states"), "states.StatesView"),
    "loss": ViewSpec(translatable("Loss per step"), "loss.LossView"),
    "gradient": ViewSpec(translatable("Gradient per step"), "gradient.GradientView"),
    "prediction": ViewSpec(translatable("Prediction"), "prediction.view.PredictionView"),
    "curve": ViewSpec(translatable("Learning curve"), "curve.CurveView", False, "corpus"),
    "samples": ViewSpec(
        translatable("Samples as it learns"), "samples.SamplesView", False, "running text, corpus"
    ),
    "mistakes": ViewSpec(translatable("Mistakes"), "mistakes.MistakesView", False, "labels"),
    "attention": ViewSpec(translatable("Attention"), "attention.AttentionView", True, "attention"),
    "beam": ViewSpec(translatable("Beam search"), "beam.BeamView", True, "writing"),
    "bottleneck": ViewSpec(
        translatable("The bottleneck"), "bottleneck.BottleneckView", True, "translation"
    ),
    "walk": ViewSpec(translatable("Step through"), "walk.view.WalkView", True, "running text"),
    "maths": ViewSpec(translatable("The maths"), "maths.MathsView", True, "one stack"),
    "update": ViewSpec(translatable("What one update moves"), "update.UpdateView", True, "corpus"),
    "surface": ViewSpec(translatable("Loss surface"), "surface.SurfaceView"),
    "weights": ViewSpec(translatable("Weights"), "weights.view.WeightsView"),
    "triangle": ViewSpec(translatable("Each loss's gradient"), "triangle.TriangleView"),
    "vanishing": ViewSpec(
        translatable("Why it vanishes"), "vanishing.view.VanishingView", True, "one stack, corpus"
    ),
    "truncation": ViewSpec(
        translatable("What truncation costs"),
        "truncation.TruncationView",
        True,
        "running text, corpus",
    ),
    "norms": ViewSpec(translatable("Gradient norms"), "norms.NormsView", False, "corpus"),
    "map": ViewSpec(
        translatable("Map of states"), "meaning.state_map.StateMapView", True, "stream"
    ),
    "words": ViewSpec(translatable("Map of words"), "meaning.word_map.WordMapView", False),
    "units": ViewSpec(translatable("Units"), "meaning.units.UnitsView", True, "stream"),
    "finder": ViewSpec(translatable("Find the unit"), "meaning.finder.FinderView", False, "stream"),
    "alike": ViewSpec(
        translatable("Passages like this"), "meaning.alike.AlikeView", True, "stream"
    ),
    "pair": ViewSpec(translatable("Two sentences"), "meaning.pair.PairView", True, "one stack"),
    "silence": ViewSpec(translatable("Silence a unit"), "meaning.silence.SilenceView"),
    "compare": ViewSpec(translatable("Compare runs"), "compare.view.CompareView", True, "corpus"),
    "sweep": ViewSpec(translatable("Sweep"), "sweep.view.SweepView", False, "corpus"),
}
FIGURES = {"rows": ViewSpec(translatable("The four rows"), "timeline.RowsView"), **VIEWS}
OF_RUN_FILES = tuple(name for name in FIGURES if name != "sweep")  # which no run file holds
ON_THE_TIME_AXIS = ("network", "states", "loss", "gradient")
