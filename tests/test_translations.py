import ast
import json
import re
from pathlib import Path
from string import Formatter

import rnnviz
from rnnviz import i18n
from rnnviz.errors import RnnvizError
from rnnviz.locator import resource
from rnnviz.text.corpora.catalogue import CATALOGUE
from rnnviz.training.recipe import presets

MARKERS = {"tr", "translatable", "Message", "RnnvizError"}


def marked_texts():
    """The first argument of every marker, and of every error class's call to its parent."""
    for path in Path(rnnviz.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and node.args:
                name = getattr(node.func, "id", getattr(node.func, "attr", ""))
                if name in MARKERS or (name == "__init__" and node.keywords):
                    assert not isinstance(node.args[0], ast.JoinedStr), (path, node.lineno)
                    for part in (
                        ast.walk(node.args[0])
                        if isinstance(node.args[0], ast.IfExp)
                        else node.args[:1]
                    ):
                        if isinstance(part, ast.Constant) and isinstance(part.value, str):
                            yield part.value
    for entry in CATALOGUE.values():
        yield from (entry.title, entry.description, entry.terms)
    yield from (preset.description for preset in presets().values())


def fields(text):
    return sorted((name, form) for _, name, form, _ in Formatter().parse(text) if name)


def test_every_text_has_its_chinese_and_none_is_left_over():
    texts = {text for text in marked_texts() if re.search("[A-Za-z]", re.sub(r"{.*?}", "", text))}
    chinese = i18n.catalogue("zh")
    assert sorted(texts - chinese.keys()) == []
    assert sorted(chinese.keys() - set(marked_texts())) == []


def test_translations_keep_their_fields_and_do_not_conflict():
    seen = {}
    for path in resource("translations", "zh").glob("*.json"):
        for english, chinese in json.loads(path.read_text(encoding="utf-8")).items():
            assert set(fields(english)) == set(fields(chinese)), english
            assert seen.setdefault(english, chinese) == chinese, english


def test_an_error_follows_the_language():
    error = RnnvizError("The text has no tokens. Give at least one.")
    i18n.set_language("zh")
    assert "词元" in str(error)
