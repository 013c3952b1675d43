"""Brings the gettext catalogues up to date with the source, and compiles them.

Run `make translations`, fill in each empty msgstr in resources/translations, and run it again.
Babel's own extractor is not used, as it misreads `tr("a" if x else "b")` and cannot see the
texts in the presets and the corpus catalogue.
"""

import ast
import io
import re
from collections.abc import Iterator
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po

import rnnviz
from rnnviz.i18n import LANGUAGES
from rnnviz.locator import resource
from rnnviz.text.corpora.catalogue import CATALOGUE
from rnnviz.training.recipe import presets

MARKERS = {"tr", "translatable", "Message", "RnnvizError", "UncertainEncoding"}
CODES = [code for code in LANGUAGES if code != "en"]
Key = tuple[str | None, str | tuple[str, str]]  # the context, and the text or its two forms


def marked_texts() -> Iterator[Key]:
    for path in sorted(Path(rnnviz.__file__).parent.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and node.args:
                yield from _texts_of(node, path)
    for entry in CATALOGUE.values():
        yield from ((None, text) for text in (entry.title, entry.description, entry.terms))
    yield from ((None, preset.description) for preset in presets().values())


def _texts_of(call: ast.Call, path: Path) -> Iterator[Key]:
    name = getattr(call.func, "id", getattr(call.func, "attr", ""))
    if name == "in_context":
        context, text = map(ast.literal_eval, call.args)
        yield context, text
    elif name == "plural":
        yield None, (ast.literal_eval(call.args[0]), ast.literal_eval(call.args[1]))
    elif name in MARKERS or (name == "__init__" and call.keywords):  # an error's call to its parent
        yield from ((None, text) for text in _literals(call.args[0], path))


def _literals(node: ast.expr, path: Path) -> list[str]:
    match node:
        case ast.Constant(str(text)):
            return [text] if re.sub(r"{.*?}", "", text) else []  # a lone field needs none
        case ast.IfExp(_, first, second):
            return _literals(first, path) + _literals(second, path)
        case ast.JoinedStr():
            raise ValueError(f"{path}, line {node.lineno}: an f-string cannot be translated.")
    return []


def po_path(code: str) -> Path:
    return resource("translations", f"{code}.po")


def read(code: str) -> Catalog:
    with po_path(code).open("rb") as file:
        return read_po(file)


def updated(code: str) -> Catalog:
    """With an empty entry for each new text, and none for a text that has gone."""
    catalogue = read(code)
    known = {(entry.context, entry.id): entry.string for entry in catalogue if entry.id}
    for context, text in known:
        catalogue.delete(text, context)
    for context, text in set(marked_texts()):
        catalogue.add(text, known.get((context, text)), context=context)
    for entry in catalogue:
        entry.flags.clear()  # Babel takes a percent sign for printf's
    return catalogue


def as_po(catalogue: Catalog) -> bytes:
    file = io.BytesIO()
    write_po(file, catalogue, width=0, sort_output=True, no_location=True)
    return file.getvalue()


def as_mo(catalogue: Catalog) -> bytes:
    file = io.BytesIO()
    write_mo(file, catalogue)
    return file.getvalue()


def untranslated(catalogue: Catalog) -> list[str]:
    missing = (e for e in catalogue if not (all(e.string) if e.pluralizable else e.string))
    return [str(entry.id) for entry in missing]


def main() -> None:
    for code in CODES:
        catalogue = updated(code)
        po_path(code).write_bytes(as_po(catalogue))
        po_path(code).with_suffix(".mo").write_bytes(as_mo(catalogue))
        for text in untranslated(catalogue):
            print(f"{code}.po has no translation of: {text}")


if __name__ == "__main__":
    main()
