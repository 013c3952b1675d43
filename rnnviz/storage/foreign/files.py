"""Reads another program's arrays and vocabulary. Nothing here unpickles."""

import json
import re
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors

from rnnviz.errors import RnnvizError
from rnnviz.model.arrays import Floats
from rnnviz.progress import no_progress
from rnnviz.storage.pytorch import TORCH_SUFFIXES
from rnnviz.text.reading.decoding import decode
from rnnviz.text.reading.files import read_bytes, unreadable

_IN_A_CHECKPOINT = ("state_dict", "model_state_dict", "model")
_DAMAGED = (safetensors.SafetensorError, zipfile.BadZipFile, zlib.error, EOFError, ValueError)


class Found(NamedTuple):
    name: str
    arrays: dict[str, Floats]
    metadata: Mapping[str, str]  # what the model says of itself, as our own exports do
    ordered: bool = True  # whether the arrays come as the model declared them


def read_model(model: Any) -> Found:
    """From a file, a live nn.Module, or a dict of arrays or tensors."""
    if isinstance(model, Mapping):
        return Found("model", _numbers(model), {})
    if hasattr(model, "state_dict"):
        cells = [m.nonlinearity for m in model.modules() if hasattr(m, "nonlinearity")]
        said = {"cell": cells[0]} if cells else {}
        return Found(type(model).__name__, _numbers(model.state_dict()), said)
    path = Path(model).expanduser()
    try:
        with path.open("rb") as file:
            if path.suffix.lower() in TORCH_SUFFIXES:
                return Found(path.name, _numbers(_torch_file(path)), {})
            if zipfile.is_zipfile(file):
                with np.load(path, allow_pickle=False) as archive:
                    return Found(path.name, _numbers(archive), {})
        with safetensors.safe_open(path, "np") as tensors:
            arrays = _numbers(_Tensors(tensors))
            return Found(path.name, arrays, tensors.metadata() or {}, ordered=False)
    except OSError as error:
        raise unreadable(path.name, error) from error
    except _DAMAGED as error:
        raise RnnvizError(
            "“{name}” is damaged, or is not a .safetensors, .npz or .pt file.", name=path.name
        ) from error


class _Tensors(dict[str, Any]):
    """Each is read when it is asked for, so that one that fails can be named."""

    def __init__(self, file: Any) -> None:
        super().__init__(dict.fromkeys(file.keys()))
        self._file = file

    def __getitem__(self, name: str) -> Any:
        return self._file.get_tensor(name)


def _numbers(stored: Mapping[str, Any]) -> dict[str, Floats]:
    for key in _IN_A_CHECKPOINT:
        if isinstance(stored, dict) and isinstance(stored.get(key), Mapping):
            return _numbers(stored[key])
    arrays = {}
    for name in stored:
        try:
            value = stored[name]
            if hasattr(value, "detach"):  # a tensor, perhaps in a precision that NumPy lacks
                value = value.detach().cpu()
                value = value.float() if value.element_size() < 4 else value
            arrays[str(name)] = array = np.asarray(value)
            sound = array.dtype.kind in "fiu" and np.isfinite(array).all()
        except (ValueError, TypeError):
            sound = False
        if not sound:
            raise RnnvizError(
                "The array {name} is not plain, finite numbers. Save the weights alone, as "
                "float32.",
                name=name,
            )
    return arrays


def _torch_file(path: Path) -> Mapping[str, Any]:
    try:
        import torch
    except ImportError:
        raise RnnvizError(
            "Reading “{name}” needs PyTorch, which is not installed. Install it, or convert the "
            "file where it is: safetensors.torch.save_model(model, 'model.safetensors').",
            name=path.name,
        ) from None
    try:
        return dict(torch.load(path, map_location="cpu", weights_only=True))
    except Exception as error:  # which kind depends on where the unpickler gives up
        raise RnnvizError(
            "“{name}” is damaged, or holds more than weights and could run code, so it was not "
            "opened. Save the weights alone: torch.save(model.state_dict(), 'model.pt').",
            name=path.name,
        ) from error


def read_vocabulary(path: Path, characters: bool) -> list[Any]:
    """A JSON list or object, or a token on each line. Only a character may be a space."""
    text = decode(read_bytes(path, no_progress), path.name).text.removeprefix("\ufeff")
    try:
        found = json.loads(text)
    except ValueError as error:
        if path.suffix.lower() == ".json":
            raise RnnvizError(
                "“{name}” is not valid JSON: {cause}", name=path.name, cause=error
            ) from error
        found = None
    if isinstance(found, dict | list):
        return in_row_order(found)
    lines = re.split(r"\r\n?|\n", text.rstrip("\r\n"))
    return [line.strip(" \t") or line[:1] for line in lines if characters or line.strip(" \t")]


def in_row_order(vocabulary: Any) -> list[Any]:
    if not isinstance(vocabulary, Mapping):
        return list(vocabulary)
    if all(isinstance(token, str) for token in vocabulary.values()):
        by_row = {str(row): token for row, token in vocabulary.items()}
    else:
        by_row = {str(row): token for token, row in vocabulary.items()}
    return [by_row.get(str(row)) for row in range(len(vocabulary))]
