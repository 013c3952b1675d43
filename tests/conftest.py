import gc
import os

import pytest
from hypothesis import HealthCheck, settings

from rnnviz import i18n
from rnnviz.model.cells.registry import CELL_LABELS, CELLS

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# Parallel workers inherit this. They fill the cores, so more threads would only get in the way.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Every window test ends by collecting garbage, which need not search the imported modules."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """No test touches the user's preferences, autosaves or downloads."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("RNNVIZ_HOME", str(home))
    yield home
    i18n.set_language("en")
    for name in [name for name, cell in CELLS.items() if cell.file]:
        del CELLS[name], CELL_LABELS[name]
