import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtWidgets import QApplication

import rnnviz
from rnnviz import RnnvizError
from rnnviz.cli.main import main
from rnnviz.gui.kit import theme
from tests.helpers import TEXT

SENTENCE = "the cat sat on a mat"


@pytest.fixture
def run(qapp):
    return rnnviz.train(text=TEXT, steps=20, hidden=4, layers=2, moments=True)


def words(run, path, view, **options):
    run.figure(view, SENTENCE, out=path / "a.svg", **options)
    found = ElementTree.parse(path / "a.svg").iter("{http://www.w3.org/2000/svg}text")
    return " ".join(element.text or "" for element in found)


def smallest_points(path):
    root = ElementTree.parse(path).getroot()
    points_a_pixel = int(root.get("width")) / float(root.get("viewBox").split()[2])
    texts = root.iter("{http://www.w3.org/2000/svg}text")
    return min(float(text.get("font-size")) for text in texts) * points_a_pixel


@pytest.mark.parametrize("size", [(1000, 700), (300, 120)])
def test_each_format_has_the_chosen_size(run, tmp_path, size):
    for suffix in ("png", "svg", "pdf"):
        run.figure("rows", SENTENCE, size=size, out=tmp_path / f"a.{suffix}")
    with Image.open(tmp_path / "a.png") as picture:
        assert picture.size == size
    root = ElementTree.parse(tmp_path / "a.svg").getroot()
    assert (int(root.get("width")), int(root.get("height"))) == size
    page = re.search(rb"/MediaBox \[0 0 ([\d.]+) ([\d.]+)", (tmp_path / "a.pdf").read_bytes())
    assert tuple(map(float, page.groups())) == size


def test_a_range_leaves_the_other_steps_out(run, tmp_path):
    shown = words(run, tmp_path, "loss", steps=(1, 2)).split()
    assert {"cat", "sat"} <= {*shown} and not {"the", "on", "mat"} & {*shown}
    with pytest.raises(RnnvizError, match="no range from 2 to 9"):
        run.figure("loss", SENTENCE, steps=(2, 9))


def test_help_and_selection_show_only_when_asked_for(run, tmp_path):
    for notes in (False, True):
        assert ("surprise" in words(run, tmp_path, "rows", notes=notes)) == notes
        drawing = (tmp_path / "a.svg").read_text(encoding="utf-8")
        assert (theme.colours.selected_soft in drawing) == notes
    assert "held-out" in words(run, tmp_path, "curve")


def test_a_unit_a_prefix_and_other_runs_can_be_chosen(run, tmp_path):
    assert "Unit 3" in " ".join(words(run, tmp_path, "units", unit=3, layer=0).split())
    run.figure("prediction", "the cat", out=tmp_path / "a.csv")
    best = run.predict("the cat").predictions[0]
    assert f"{best.token},{best.probability}"[:12] in (tmp_path / "a.csv").read_text("utf-8")
    for name in ("one", "other"):
        run.save(tmp_path / f"{name}.rnnviz")
    one, other, out = (str(tmp_path / name) for name in ("one.rnnviz", "other.rnnviz", "a.csv"))
    assert main(["figure", one, "the", "--view", "compare", "--compare", other, "--out", out]) == 0
    assert "other" in (tmp_path / "a.csv").read_text("utf-8")


@pytest.mark.parametrize(
    "view", ["rows", "network", "curve", "walk", "maths", "update", "beam", "pair", "weights"]
)
def test_a_column_wide_figure_has_whole_text_of_seven_points(run, tmp_path, capsys, view):
    assert "…" not in words(run, tmp_path, view, size=(240, 170))
    assert smallest_points(tmp_path / "a.svg") >= 7
    assert "does not fit" not in capsys.readouterr().err


def test_a_middling_figure_has_subscripts_of_seven_points(run, tmp_path):
    words(run, tmp_path, "rows", size=(480, 380))
    assert smallest_points(tmp_path / "a.svg") >= 7


def test_units_says_when_it_cuts_the_sentence(run, tmp_path, capsys):
    for repeats in (1, 3):
        run.figure("units", f"{SENTENCE} " * repeats, size=(240, 170), out=tmp_path / "a.svg")
        assert ("holds only steps" in capsys.readouterr().err) == (repeats > 1)


def test_a_small_figure_says_what_it_lacks_and_keeps_its_numbers(run, tmp_path, capsys):
    run.figure("rows", SENTENCE, size=(100, 100), out=tmp_path / "a.svg")
    assert "does not fit" in capsys.readouterr().err
    run.figure("pair", f"{SENTENCE} {SENTENCE}", size=(240, 170), out=tmp_path / "b.svg")
    assert "Only steps" in capsys.readouterr().err
    assert "Angle" not in words(run, tmp_path, "truncation", size=(240, 170))
    assert "only the main part" in capsys.readouterr().err
    run.figure("truncation", size=(240, 170), out=tmp_path / "a.csv")
    assert "angle_degrees" in (tmp_path / "a.csv").read_text("utf-8")


def test_a_formula_is_drawn_as_shapes_with_no_outline(run, tmp_path):
    words(run, tmp_path, "maths")
    groups = ElementTree.parse(tmp_path / "a.svg").iter("{http://www.w3.org/2000/svg}g")
    strokes = {g.get("stroke") for g in groups if g.get("fill") == theme.colours.W}
    assert strokes == {"none"}


def test_the_axes_end_at_the_limits(run, tmp_path):
    shown = words(run, tmp_path, "loss", xlim=(1, 2), ylim=(100, 200)).split()
    assert {"cat", "sat", "100", "200"} <= {*shown} and not {"the", "mat", "0"} & {*shown}
    shown = words(run, tmp_path, "norms", xlim=(700, 800), ylim=(100, 1000)).split()
    assert {"700", "800", "100"} <= {*shown} and not {"0", "1"} & {*shown}


def test_the_signal_the_title_and_the_limits_can_be_chosen(qapp, tmp_path):
    run = rnnviz.train(text=TEXT, steps=5, hidden=4, cell="lstm")
    assert "Forget" in words(run, tmp_path, "states", signal="f")
    assert "<b>Mine</b>" in words(run, tmp_path, "states", title="<b>Mine</b>")
    for view, choices, cause in [
        ("states", {"signal": "q"}, "no signal “q”"),
        ("curve", {"signal": "f"}, "no signal to choose"),
        ("curve", {"ylim": (2, 1)}, "lower one first"),
        ("samples", {"xlim": (1, 2)}, "no x axis"),
        ("rows", {"ylim": (1, 2)}, "no y axis"),
        ("loss", {"xlim": (50, 60)}, "nothing between"),
        ("states", {"ylim": (4, 9)}, "from 0 to 3"),
        ("loss", {"xlim": (0, 1), "steps": (0, 1)}, "not both"),
        ("norms", {"ylim": (0, 1)}, "logarithmic"),
        ("loss", {"compare": {"other": run}}, "only one run"),
    ]:
        with pytest.raises(RnnvizError, match=cause):
            run.figure(view, **choices)


def test_compared_runs_can_be_named(run, tmp_path):
    saved = str(tmp_path / "a.rnnviz")
    run.save(saved)
    out = tmp_path / "a.csv"
    command = ["figure", saved, "the", "--view", "compare", "--compare", saved, "--out", str(out)]
    assert main([*command, "--names", "ours"]) != 0
    assert main([*command, "--names", "ours", "theirs"]) == 0
    assert "ours" in out.read_text("utf-8") and "theirs" in out.read_text("utf-8")


@pytest.mark.parametrize(("view", "frames"), [("loss", 5), ("walk", 14)])
def test_an_animation_goes_through_moments_or_stages(run, tmp_path, view, frames):
    run.save(tmp_path / "a.rnnviz")
    rnnviz.load(tmp_path / "a.rnnviz").figure(view, "the cat", out=tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as film:
        assert film.n_frames >= frames


def test_a_run_without_moments_says_how_to_get_them(qapp, tmp_path):
    with pytest.raises(RnnvizError, match="--moments"):
        rnnviz.train(text=TEXT, steps=9, hidden=4).figure("loss", out=tmp_path / "a.gif")


def test_the_dialog_copies_and_animates_and_ends_in_the_present(desk, tmp_path):
    lab = desk.lab
    lab.train(12)
    dialog = desk.menu("Export a view")
    lab.until(dialog.buttons["copy"].isEnabled)
    dialog.form.sized.click()
    dialog.form.title.setText("Mine")
    dialog.form.across.setValue(640)
    lab.until(dialog.buttons["copy"].isEnabled)
    assert dialog.figure.view.accessibleName() == "Mine"
    desk.press("Copy")
    assert QApplication.clipboard().image().width() == 640
    QApplication.clipboard().clear()
    desk.press("Save GIF…")
    desk.pick(tmp_path / "a")
    lab.until(lambda: dialog.status.text() == "Saved a.gif.")
    with Image.open(tmp_path / "a.gif") as film:
        assert (film.n_frames, film.width) == (4, 640) and lab.session.rewound is None
    desk.press("Close")


def test_a_handout_rewinds_to_the_very_weights(desk, tmp_path):
    lab = desk.lab
    lab.train(12)
    then = {moment.update: moment.weights.dense for moment in lab.session.live.checkpoints}
    desk.menu("Save with its moments")
    path = tmp_path / "a.rnnviz"
    desk.pick(path)
    lab.settle()
    lab.window.files.open(path)
    lab.until(lambda: lab.session.run.source is None)
    lab.session.rewind(5)
    lab.settle()
    np.testing.assert_array_equal(lab.frame.model.stored.dense, then[5])


def test_an_imported_model_offers_the_views_that_need_no_text(desk, run, tmp_path):
    lab = desk.lab
    path = tmp_path / "a.safetensors"
    run.export(path)
    lab.window.files.open(path)
    desk.press("Import")
    lab.until(lambda: not lab.frame.model.corpus.has_text)
    assert not lab.workspace.toolbar.train.isEnabled() and "curve" not in lab.workspace.shown.views
    offered = lab.offered
    assert {"network", "walk", "words"} <= {*offered} and "map" not in offered
    for name in offered:
        assert lab.show(name).table(lab.frame).rows and not lab.notice, name
    lab.session.runs.reset()
    lab.settle()
    np.testing.assert_array_equal(lab.frame.model.stored.V, run.weights()["V"])
