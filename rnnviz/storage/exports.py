"""The formats that a model is exported in. The suffix of the file's name picks one."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rnnviz.analysis.model import Model
from rnnviz.errors import RnnvizError
from rnnviz.storage.kinds import SAFETENSORS, Kind
from rnnviz.storage.outputs import Outputs
from rnnviz.storage.pytorch import export_state_dict


class Format(NamedTuple):
    kind: Kind
    save: Callable[[Model, Path], None]


FORMATS = {".safetensors": Format(SAFETENSORS, export_state_dict)}


def format_of(path: str | Path) -> Format:
    if found := FORMATS.get(Path(path).suffix.lower()):
        return found
    raise RnnvizError(
        "Cannot export to {path}: the name must end in {suffixes}, which picks the format.",
        path=path,
        suffixes=", ".join(FORMATS),
    )


def export_model(model: Model, path: str | Path, outputs: Outputs) -> None:
    kind, save = format_of(path)
    outputs.write(path, kind, partial(save, model))
