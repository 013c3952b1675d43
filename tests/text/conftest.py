import pytest

from rnnviz.text.corpus import TextOptions
from rnnviz.text.sources import load_corpus


@pytest.fixture
def load(tmp_path):
    """Saves text or bytes under a name, and loads the file."""

    def load(content, name="text.txt", **options):
        path = tmp_path / name
        path.write_bytes(content.encode("utf-8") if isinstance(content, str) else content)
        return load_corpus(path, TextOptions(**options))

    return load


@pytest.fixture
def preview(load):
    return lambda *arguments, **options: list(load(*arguments, **options).report.preview)
