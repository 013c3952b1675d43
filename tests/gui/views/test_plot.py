import pytest
from PySide6.QtGui import QTextDocument, QTextOption

from rnnviz.gui.views.common.plot import key, key_entry


@pytest.mark.parametrize("names", [("held out", "trigram model"), ("留出数据", "三元模型")])
def test_a_narrow_key_wraps_between_its_entries_and_never_inside_one(qapp, names):
    document, option = QTextDocument(), QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WordWrap)
    document.setDefaultTextOption(option)
    document.setHtml(key(key_entry(name, "#000000") for name in names))
    document.setTextWidth(20)
    document.size()  # lays it out
    assert document.firstBlock().layout().lineCount() == len(names)
