import csv

from PySide6.QtWidgets import QInputDialog

from tests.gui.files.test_opening import drop


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def test_a_dropped_file_is_answered_and_its_mistakes_are_saved(open_desk, tmp_path):
    desk = open_desk("reviews")
    lab = desk.lab
    source = tmp_path / "new.csv"
    lines = [f"It was <b>GOOD {i // 2},{('positive', 'negative')[i % 2]}" for i in range(8)]
    source.write_text("\n".join(["text,label", *lines]), encoding="utf-8")
    drop(lab, lab.workspace.toolbar, source)
    desk.press("Answer it…")
    desk.pick(tmp_path / "answers.csv")
    lab.until(lambda: "Answered 8 rows" in lab.notice)
    answers = rows_of(tmp_path / "answers.csv")
    wrong = [(str(n), r["text"]) for n, r in enumerate(answers, 2) if r["prediction"] != r["label"]]

    view = lab.show("mistakes")
    lab.click(view.file_button)
    desk.pick(source)
    lab.until(lambda: "new.csv" in view.hint.text())
    assert sorted((line[0], line[-1]) for line in view.list.lines) == wrong and len(wrong) == 4
    lab.click(view.save_button)
    desk.pick(tmp_path / "mistakes.csv")
    lab.until(lambda: "Saved 4 mistakes" in lab.notice)
    assert [(row["row"], row["text"]) for row in rows_of(tmp_path / "mistakes.csv")] == wrong

    drop(lab, lab.workspace.toolbar, source)
    desk.press("Train on it…")
    assert desk.dialog.source == source


def test_the_window_asks_what_a_file_leaves_unsettled(open_desk, tmp_path):
    desk = open_desk("reviews")
    lab = desk.lab

    def choose(answer):
        lab.until(lambda: isinstance(desk.dialog, QInputDialog))
        desk.dialog.setTextValue(answer)
        desk.press("Read it")

    source = tmp_path / "new.csv"
    source.write_text("good soup,positive\nbad film,negative\n")
    desk.menu("Answer a file")
    desk.pick(source)
    desk.pick(tmp_path / "answers.csv")
    choose("Data, like the other rows")
    lab.until(lambda: "Answered 2 rows" in lab.notice)

    lines = [f"it was good {i},{i % 2},{('positive', 'negative')[i % 2]}" for i in range(8)]
    source.write_text("\n".join(["text,first,second", *lines]))
    view = lab.show("mistakes")
    for column, said in {"first": "do not match", "second": "On 8 answers"}.items():
        lab.inspection.set_option("mistakes_file", None)
        lab.settle()
        lab.click(view.file_button)
        desk.pick(source)
        choose(column)
        lab.until(lambda said=said: said in view.hint.text())
