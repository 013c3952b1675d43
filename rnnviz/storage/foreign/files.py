"""Reads another program's arrays. No file is allowed to run code."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors

from rnnviz.errors import RnnvizError
from rnnviz.model.arrays import Floats
from rnnviz.storage.pytorch import TORCH_SUFFIXES
from rnnviz.text.reading.files import unreadable

_USUAL_KEYS = ("state_dict", "model_state_dict", "model")
_DEEPEST_KEY = 4
_DAMAGED = (safetensors.SafetensorError, zipfile.BadZipFile, zlib.error, EOFError, ValueError)
_SAFE_TORCH = (2, 10)  # before it, a crafted file can get past weights_only
_OLD_TORCH_FORMAT = b"\x80\x02\x8a\x0a"  # how files began before PyTorch wrote them as zips
_SAFETENSORS_TYPE = re.compile(r"([FIU])(8|16|32|64)")


class Found(NamedTuple):
    name: str
    arrays: dict[str, Floats]
    metadata: Mapping[str, str]  # our own exports describe themselves here
    ordered: bool = True  # whether the arrays come as the model declared them

    def described(self, key: str, kind: type) -> Any:
        """A JSON value from the metadata. If it is missing or of another type, an empty one."""
        try:
            value = json.loads(self.metadata.get(key, ""))
        except ValueError:
            return kind()
        return value if isinstance(value, kind) else kind()


def is_module(model: Any) -> bool:
    return hasattr(model, "state_dict")


def read_model(model: Any) -> Found:
    """From a file, a live nn.Module, or a dict of arrays or tensors."""
    if is_module(model):
        activations = [getattr(part, "nonlinearity", None) for part in model.modules()]
        cells = [name for name in ("tanh", "relu") if name in activations]
        metadata = {"cell": cells[0]} if cells else {}
        return Found(type(model).__name__, _numbers(model.state_dict()), metadata)
    if isinstance(model, Mapping):
        return Found("model", _numbers(_state_dict_in(model)), {})
    path = Path(model).expanduser()
    try:
        return _read_file(path)
    except OSError as error:
        raise unreadable(path.name, error) from error
    except _DAMAGED as error:
        raise RnnvizError(
            "“{name}” is damaged, or is not a .safetensors, .npz or .pt file.", name=path.name
        ) from error


def _read_file(path: Path) -> Found:
    """The content decides, because PyTorch's files go by many suffixes."""
    with path.open("rb") as file:
        head = file.read(9)
    if head.startswith(b"PK") and zipfile.is_zipfile(path):
        with np.load(path, allow_pickle=False) as archive:
            if not any(name.endswith("/data.pkl") for name in archive):
                return Found(path.name, _numbers(archive), {})
    elif head[8:] == b"{":
        return _safetensors_file(path)
    elif not head.startswith(_OLD_TORCH_FORMAT) and path.suffix.lower() not in TORCH_SUFFIXES:
        raise ValueError("an unknown format")
    return Found(path.name, _numbers(_state_dict_in(_torch_file(path))), {})


def _safetensors_file(path: Path) -> Found:
    with safetensors.safe_open(path, "np") as file:
        metadata = file.metadata() or {}
    if "rnnviz_version" in metadata:
        raise RnnvizError("“{name}” is a run already. Open it as it is.", name=path.name)
    tensors = dict(safetensors.deserialize(path.read_bytes()))  # type: ignore[no-untyped-call]
    arrays = {name: _decoded(name, tensors[name]) for name in sorted(tensors)}
    # Of two tied matrices, save_model stores one and names the other in the metadata.
    tied = {name: arrays[stored] for name, stored in metadata.items() if stored in arrays}
    tied = {name: array for name, array in tied.items() if name.endswith("weight")}
    return Found(path.name, _numbers(tied | arrays), metadata, ordered=False)


def _decoded(name: str, tensor: Mapping[str, Any]) -> Floats:
    if tensor["dtype"] == "BF16":  # NumPy lacks it, but it is the upper half of a float32
        halves = np.frombuffer(tensor["data"], "<u2")
        values = (halves.astype(np.uint32) << 16).view(np.float32)
    elif match := _SAFETENSORS_TYPE.fullmatch(tensor["dtype"]):
        values = np.frombuffer(tensor["data"], f"<{match[1].lower()}{int(match[2]) // 8}")
    else:
        raise RnnvizError(
            "The array {name} is stored as {kind}, which rnnviz does not read. Save the weights "
            "as float32, float16 or bfloat16.",
            name=name,
            kind=tensor["dtype"].replace("F8_", "float8_").lower(),
        )
    return values.reshape(tensor["shape"])


def _state_dict_in(checkpoint: Mapping[str, Any]) -> Mapping[str, Any]:
    """The weights, without the optimizer and whatever else a checkpoint keeps beside them."""
    found = dict(_dicts_of_weights(checkpoint))
    models = [keys for keys, weights in found.items() if any(map(_is_recurrent, weights))]
    if not models or () in models:
        return checkpoint
    if usual := [keys for keys in models if keys[-1] in _USUAL_KEYS]:
        found = {keys: found[keys] for keys in usual}
        models = usual
    if len(models) > 1:
        raise RnnvizError(
            "This checkpoint holds several recurrent networks, under {keys}. Save the one that "
            "you want by itself.",
            keys=", ".join(".".join(keys) for keys in models[:12]),
        )
    if len(found) == 1:
        return found[models[0]]
    # Each part of the model was saved under a key of its own.
    return {".".join((*keys, name)): found[keys][name] for keys in found for name in found[keys]}


def _dicts_of_weights(
    stored: Mapping[Any, Any], keys: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], dict[str, Any]]]:
    """Each dict of weights in a checkpoint, with the keys that lead to it."""
    arrays = {str(name): value for name, value in stored.items() if hasattr(value, "shape")}
    if any(_is_recurrent(name) or name.endswith("weight") for name in arrays):
        yield keys, arrays
    for key, value in stored.items():
        if isinstance(value, Mapping) and len(keys) < _DEEPEST_KEY:
            yield from _dicts_of_weights(value, (*keys, str(key)))


def _is_recurrent(name: str) -> bool:
    return name in ("U", "W") or "weight_hh" in name or "weight_ih" in name


def _numbers(stored: Mapping[str, Any]) -> dict[str, Floats]:
    arrays = {}
    for name in stored:
        try:
            value = stored[name]
            if hasattr(value, "detach"):  # a tensor, perhaps in a precision that NumPy lacks
                value = value.detach().cpu()
                value = value.float() if value.element_size() < 4 else value
            array = np.asarray(value)
            arrays[str(name)] = array
            sound = array.dtype.kind in "fiu" and np.isfinite(array).all()
        except (ValueError, TypeError, RuntimeError):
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
    if tuple(map(int, re.findall(r"\d+", torch.__version__)[:2])) < _SAFE_TORCH:
        raise RnnvizError(
            "“{name}” was not opened, because a file can run code under PyTorch {version}. "
            "Upgrade to PyTorch 2.10 or later, or save the model with "
            "safetensors.torch.save_model(model, 'model.safetensors').",
            name=path.name,
            version=torch.__version__,
        )
    try:
        with path.open("rb") as file:
            return dict(torch.load(file, map_location="cpu", weights_only=True))
    except Exception as error:  # which kind depends on where the unpickler gives up
        objects = []
        with suppress(Exception):  # a damaged file cannot be listed either
            objects = torch.serialization.get_unsafe_globals_in_checkpoint(path)
        if objects:
            raise RnnvizError(
                "“{name}” holds Python objects ({objects}), which could run code, so it was not "
                "opened. Save the weights alone: torch.save(model.state_dict(), 'model.pt').",
                name=path.name,
                objects=", ".join(sorted(objects)[:3]),
            ) from error
        raise RnnvizError(
            "“{name}” is damaged, or holds more than weights and could run code, so it was not "
            "opened. Save the weights alone: torch.save(model.state_dict(), 'model.pt').",
            name=path.name,
        ) from error
