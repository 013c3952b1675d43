"""A view's module is imported when the view is first shown, as start-up time counts."""

from importlib import import_module

from rnnviz.gui.views.common.base import View
from rnnviz.gui.views.registry import FIGURES


def view_class(name: str) -> type[View]:
    module, _, class_name = FIGURES[name].path.rpartition(".")
    found: type[View] = getattr(import_module(f"rnnviz.gui.views.{module}"), class_name)
    return found
