"""Finds the manual's examples, so that tests can run them."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def python_blocks(page, heading):
    """The Python code under the headings that contain `heading`."""
    sections = (DOCS / page).read_text(encoding="utf-8").split("\n## ")
    text = "".join(section for section in sections if heading in section.partition("\n")[0])
    return re.findall(r"```python\n(.*?)```", text, re.DOTALL)
