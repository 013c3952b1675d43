"""What the window remembers between launches."""

import contextlib
import json
from typing import Any, TypeVar

from rnnviz.errors import RnnvizError
from rnnviz.locator import user_folder
from rnnviz.storage.atomic import atomic_write

_T = TypeVar("_T")


class Preferences:
    """A file that is missing, damaged or unwritable just means the defaults."""

    def __init__(self) -> None:
        self._path = user_folder("config") / "preferences.json"
        self._values = self._stored()

    def get(self, name: str, default: _T) -> _T:
        value = self._values.get(name)
        return value if isinstance(value, type(default)) else default

    def set(self, **values: object) -> None:
        self._values |= self._stored() | values  # another window may have written the file
        with contextlib.suppress(OSError, RnnvizError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(self._path) as file:
                file.write(json.dumps(self._values, indent=1).encode())

    def _stored(self) -> dict[str, Any]:
        with contextlib.suppress(OSError, ValueError, TypeError, RecursionError):
            return dict(json.loads(self._path.read_bytes()))
        return {}
