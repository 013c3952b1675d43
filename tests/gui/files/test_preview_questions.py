from PySide6.QtCore import Qt


def answer(desk, choice, presses):
    """The list starts with nothing chosen."""
    assert choice.isVisible() and choice.currentIndex() == -1
    for _ in range(presses):
        desk.lab.qtbot.keyClick(choice, Qt.Key.Key_Down)
    desk.lab.settle()


def test_the_preview_asks_for_the_header_and_then_the_answers(desk, tmp_path):
    path = tmp_path / "a.csv"
    rows = [f"Visit {n} was fine,{'ab'[n % 2]},{'cd'[n // 4]}\n" for n in range(8)]
    path.write_text("Visit,Mood,Again\n" + "".join(rows), encoding="utf-8")
    dialog = desk.preview(path)
    assert "first row" in dialog.problem.text() and not dialog.train.isEnabled()
    answer(desk, dialog.header, 2)
    desk.lab.qtbot.keyClick(dialog.editors["task"], Qt.Key.Key_Down)
    desk.lab.settle()
    assert "Mood, Again" in dialog.problem.text()
    answer(desk, dialog.label, 3)
    assert dialog.corpus.classes == {"c": 4, "d": 4} and dialog.train.isEnabled()
    assert "the answer is “Again”" in dialog.notes.text() and "8 of 8" in dialog.notes.text()


def test_the_preview_asks_which_column_is_the_series_and_what_stands_for_a_gap(desk, tmp_path):
    path = tmp_path / "a.csv"
    rows = [f"{1950 + n},{-200 if n == 5 else n * n % 31},{n % 7}.5\n" for n in range(60)]
    path.write_text("year,snow,rain\n" + "".join(rows), encoding="utf-8")
    dialog = desk.preview(path)
    answer(desk, dialog.column, 1)
    assert "stand-in" in dialog.problem.text()
    answer(desk, dialog.editors["missing"], 1)
    assert "60 rows of snow" in dialog.summary.text() and not dialog.editors["vocab"].isVisible()
    desk.lab.click(dialog.train)
    desk.lab.until(lambda: desk.lab.frame.passage.numbers is not None)
    assert desk.lab.frame.model.corpus.numbers.table.gaps == 1


def test_the_preview_takes_several_outputs_and_names_the_columns_of_a_bare_table(desk, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("".join(f"{n * n % 31}.5,{n % 7}.5,{n % 5}.5\n" for n in range(60)))
    dialog = desk.preview(path)
    answer(desk, dialog.column, 1)
    assert "60 rows of column 1," in dialog.summary.text() and not dialog.outputs.isVisible()
    desk.lab.qtbot.keyClick(dialog.editors["task"], Qt.Key.Key_Down)
    desk.lab.settle()
    assert dialog.outputs.isVisible() and not dialog.label.isVisible()
    dialog.outputs.ticks.actions()[2].trigger()
    desk.lab.settle()
    assert dialog.corpus.numbers.output_names == ("1", "3")
    assert dialog.corpus.numbers.input_names == ("2",)
    dialog.reject()
