from collections import Counter

from rnnviz.analysis.mistakes import example_text
from rnnviz.analysis.prediction import predict
from rnnviz.analysis.review import held_out_cases, review
from tests.helpers import small_model


def test_each_pair_of_a_truth_and_a_guess_is_counted():
    rows = [f"word{i % 7} word{i % 11} word{i % 13},{'aaabbc'[i % 6]}" for i in range(300)]
    model = small_model(3, text="\n".join(["text,label", *rows]), task="classify")
    counted = Counter()
    for row in range(len(model.corpus.examples[1])):
        text, truth = example_text(model, row).split(" → ")
        counted[truth, predict(model, text).predictions[0].token] += 1
    assert any(truth != guess for truth, guess in counted)
    assert review(model, held_out_cases(model, None).cases).pair_counts == counted


def test_held_out_examples_have_the_rows_and_words_of_their_file(tmp_path):
    lines = ["text,label", *(f"Rare{i} Word{i % 5}!,{'ab'[i % 2]}" for i in range(60))]
    path = tmp_path / "a.csv"
    path.write_text("\n".join(lines), encoding="utf-8")
    model = small_model(1, text="\n".join(lines), task="classify")
    cases = held_out_cases(model, path).cases
    assert len(cases) == 6
    assert all(lines[case.row - 1].startswith(case.text + ",") for case in cases)

    path.unlink()
    without_file = held_out_cases(model, path).cases
    assert [case.text for case in without_file] == [case.text.lower() for case in cases]
    assert not any(case.row for case in without_file)
