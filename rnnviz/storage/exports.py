"""The formats that a model is exported in. The suffix of the file's name picks one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rnnviz.analysis.model import Model
from rnnviz.errors import RnnvizError
from rnnviz.storage.atomic import atomic_write
from rnnviz.storage.kinds import PAGE, SAFETENSORS, Kind
from rnnviz.storage.outputs import Outputs
from rnnviz.storage.page.contents import contents_of, require_fit_for_page
from rnnviz.storage.page.document import document
from rnnviz.storage.pytorch import export_state_dict, require_in_pytorch
from rnnviz.training.state import Checkpoint, RunState


@dataclass(frozen=True)
class Export:
    """A model at one update, and any moments of its training for a format that can hold them."""

    model: Model
    update: int
    moments: tuple[Checkpoint, ...] = ()

    @classmethod
    def of(cls, state: RunState, best: bool = False) -> "Export":
        update = state.best.update if best and state.best else state.checkpoint.update
        return cls(Model.of(state, best), update, state.moments)

    def page(self, prefix: str | None = None) -> str:
        """A whole web page. It starts with `prefix`, unless its address has a text."""
        return document(contents_of(self.model, self.update, self.moments, prefix))

    def save_page(self, path: Path) -> None:
        page = self.page()
        with atomic_write(path) as file:
            file.write(page.encode())

    def save_state_dict(self, path: Path) -> None:
        export_state_dict(self.model, path)


class Format(NamedTuple):
    kind: Kind
    save: Callable[[Export, Path], None]
    check: Callable[[Model], None]  # refuses a model that `save` would refuse


FORMATS = {
    ".safetensors": Format(SAFETENSORS, Export.save_state_dict, require_in_pytorch),
    ".html": Format(PAGE, Export.save_page, require_fit_for_page),
}


def format_of(path: str | Path) -> Format:
    if found := FORMATS.get(Path(path).suffix.lower()):
        return found
    raise RnnvizError(
        "Cannot export to {path}: the name must end in {suffixes}, which picks the format.",
        path=path,
        suffixes=", ".join(FORMATS),
    )


def export_model(export: Export, path: str | Path, outputs: Outputs) -> None:
    kind, save, _ = format_of(path)
    outputs.write(path, kind, partial(save, export))
