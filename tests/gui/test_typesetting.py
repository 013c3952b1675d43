from xml.etree.ElementTree import tostring

import pytest
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from rnnviz.errors import RnnvizError
from rnnviz.gui.kit import theme
from rnnviz.gui.kit.typesetting import formula, part


def test_a_part_is_drawn_in_its_colour_and_inside_its_box(qapp):
    made = formula("x + " + part(r"\frac{a}{b}", "W", "ratio") + " + y")
    image = QImage(200, 100, QImage.Format.Format_RGB32)
    image.fill(0)
    place = made.fitted(QRectF(image.rect()), 400)
    with QPainter(image) as painter:
        made.draw(painter, place)
    purple = theme.colour("W").rgb()
    points = [(x, y) for x in range(200) for y in range(100) if image.pixel(x, y) == purple]
    ((name, box),) = made.boxes(place)
    assert name == "ratio" and box.width() < place.width() / 3
    assert points and all(box.contains(x, y) for x, y in points)


def test_bad_latex_is_named():
    with pytest.raises(RnnvizError, match="x_1_2"):
        formula("x_1_2")


def test_measuring_each_row_once_changes_no_shape(monkeypatch):
    def shapes():
        made = formula.__wrapped__(r"\left(\frac{\left\|\frac{a}{b}\right\|}{c}\right)^2")
        return made.view_box, [tostring(shape) for shape in made.parts[0].shapes]

    quick = shapes()
    monkeypatch.delattr("rnnviz.gui.kit.math_rows.MeasuredOnceRow._get_height_nostretch")
    assert shapes() == quick
