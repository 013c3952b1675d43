"""Every view by name. Free of Qt, so that --help can list them."""

from typing import NamedTuple

from rnnviz.analysis.traits import Has
from rnnviz.i18n import translatable


class ViewSpec(NamedTuple):
    label: str
    path: str  # of its class, within views/
    of_sentence: bool = True  # whether it uses the sentence, or the layer chosen beside it
    needs: Has = Has.NOTHING

    def suits(self, has: Has) -> bool:
        return self.needs in has


VIEWS = {
    "network": ViewSpec(translatable("Unrolled network"), "network.view.NetworkView"),
    "series": ViewSpec(translatable("The series"), "series.view.SeriesView", needs=Has.NUMBERS),
    "forecast": ViewSpec(
        translatable("Forecast"), "series.forecast.ForecastView", needs=Has.SERIES
    ),
    "states": ViewSpec(translatable("Hidden states"), "states.StatesView"),
    "loss": ViewSpec(translatable("Loss per step"), "loss.LossView"),
    "gradient": ViewSpec(translatable("Gradient per step"), "gradient.GradientView"),
    "prediction": ViewSpec(
        translatable("Prediction"), "prediction.view.PredictionView", needs=Has.TOKENS
    ),
    "curve": ViewSpec(
        translatable("Learning curve"), "curve.CurveView", of_sentence=False, needs=Has.CORPUS
    ),
    "samples": ViewSpec(
        translatable("Samples as it learns"),
        "samples.SamplesView",
        of_sentence=False,
        needs=Has.ONE_VOCABULARY | Has.CORPUS,
    ),
    "mistakes": ViewSpec(
        translatable("Mistakes"),
        "mistakes.MistakesView",
        of_sentence=False,
        needs=Has.LABELS | Has.CORPUS,
    ),
    "attention": ViewSpec(
        translatable("Attention"), "attention.AttentionView", needs=Has.ATTENTION
    ),
    "beam": ViewSpec(translatable("Beam search"), "beam.BeamView", needs=Has.FEEDBACK),
    "bottleneck": ViewSpec(
        translatable("The bottleneck"), "bottleneck.BottleneckView", needs=Has.DECODER
    ),
    "walk": ViewSpec(translatable("Step through"), "walk.view.WalkView"),
    "maths": ViewSpec(translatable("The maths"), "walk.maths.MathsView"),
    "scan": ViewSpec(translatable("In parallel"), "linear.scan.ScanView", needs=Has.LINEAR),
    "table": ViewSpec(translatable("Memory as a table"), "linear.table.TableView", needs=Has.TABLE),
    "update": ViewSpec(
        translatable("What one update moves"), "update.UpdateView", needs=Has.CORPUS
    ),
    "surface": ViewSpec(translatable("Loss surface"), "surface.SurfaceView"),
    "weights": ViewSpec(translatable("Weights"), "weights.view.WeightsView"),
    "triangle": ViewSpec(translatable("Each loss's gradient"), "triangle.TriangleView"),
    "vanishing": ViewSpec(
        translatable("Why it vanishes"), "vanishing.view.VanishingView", needs=Has.CORPUS
    ),
    "truncation": ViewSpec(
        translatable("What truncation costs"), "truncation.TruncationView", needs=Has.CORPUS
    ),
    "norms": ViewSpec(
        translatable("Gradient norms"), "norms.NormsView", of_sentence=False, needs=Has.CORPUS
    ),
    "map": ViewSpec(
        translatable("Map of states"),
        "meaning.state_map.StateMapView",
        needs=Has.CORPUS | Has.TOKENS,
    ),
    "number-map": ViewSpec(
        translatable("Map of states"),
        "series.state_map.NumberMapView",
        needs=Has.CORPUS | Has.NUMBERS,
    ),
    "dynamics": ViewSpec(
        translatable("Dynamics"), "meaning.dynamics.DynamicsView", of_sentence=False
    ),
    "words": ViewSpec(
        translatable("Map of words"),
        "meaning.word_map.WordMapView",
        of_sentence=False,
        needs=Has.TOKENS,
    ),
    "units": ViewSpec(
        translatable("Units"), "meaning.units.UnitsView", needs=Has.CORPUS | Has.TOKENS
    ),
    "finder": ViewSpec(
        translatable("Find the unit"),
        "meaning.finder.FinderView",
        of_sentence=False,
        needs=Has.CORPUS | Has.TOKENS,
    ),
    "alike": ViewSpec(
        translatable("Passages like this"), "meaning.alike.AlikeView", needs=Has.CORPUS | Has.TOKENS
    ),
    "pair": ViewSpec(translatable("Two sentences"), "meaning.pair.PairView", needs=Has.TOKENS),
    "silence": ViewSpec(
        translatable("Silence a unit"), "meaning.silence.SilenceView", needs=Has.TOKENS
    ),
    "compare": ViewSpec(translatable("Compare runs"), "compare.view.CompareView", needs=Has.CORPUS),
    "lengths": ViewSpec(
        translatable("Beyond its training length"),
        "lengths.LengthsView",
        of_sentence=False,
        needs=Has.LENGTHS,
    ),
    "sweep": ViewSpec(
        translatable("Sweep"), "sweep.view.SweepView", of_sentence=False, needs=Has.CORPUS
    ),
}
FIGURES = {"rows": ViewSpec(translatable("The four rows"), "timeline.RowsView"), **VIEWS}
OF_RUN_FILES = tuple(name for name in FIGURES if name != "sweep")  # a run file holds no sweep
OF_SEVERAL_RUNS = ("compare", "curve", "lengths")
FOUR_ROWS = ("network", "states", "loss", "gradient")
ON_THE_TIME_AXIS = ("series", *FOUR_ROWS)
