import gettext
import io
from string import Formatter

import pytest

from rnnviz import i18n
from rnnviz.errors import RnnvizError
from rnnviz.i18n import Message, in_context, plural, tr
from tools import translations


def fields(text):
    return {(name, form) for _, name, form, _ in Formatter().parse(text) if name}


@pytest.mark.parametrize("code", translations.CODES)
def test_the_catalogue_is_whole_and_compiled(code):
    """If not, run `make translations`."""
    saved, fresh = translations.read(code), translations.updated(code)
    assert translations.untranslated(fresh) == []
    assert {(e.context, e.id) for e in saved} == {(e.context, e.id) for e in fresh}
    compiled = gettext.GNUTranslations(io.BytesIO(translations.as_mo(fresh)))
    assert i18n.catalogue(code)._catalog | {"": ""} == compiled._catalog | {"": ""}


@pytest.mark.parametrize("code", translations.CODES)
def test_translations_keep_their_fields(code):
    for entry in translations.read(code):
        if entry.pluralizable:
            assert all(fields(form) == fields(entry.id[1]) for form in entry.string), entry.id
        elif entry.id:
            assert fields(entry.string) == fields(entry.id), entry.id


def test_an_error_follows_the_language():
    error = RnnvizError("The text has no tokens. Give at least one.")
    i18n.set_language("zh")
    assert "词元" in str(error)


def test_one_word_has_a_translation_for_each_context():
    assert tr(in_context("stage", "clip")) == tr("clip") == "clip"
    i18n.set_language("zh")
    assert (tr(in_context("stage", "clip")), tr("clip")) == ("裁剪", "裁剪值")


def test_a_count_chooses_its_form_in_the_language_of_the_moment():
    forms = "{count:,} parameter", "{count:,} parameters"
    one, many = (Message(plural(*forms, count)) for count in (1, 1200))
    assert (str(one), str(many)) == ("1 parameter", "1,200 parameters")
    i18n.set_language("zh")
    assert (str(one), str(many)) == ("1 个参数", "1,200 个参数")
