from collections import Counter

import numpy as np

from rnnviz.analysis.mistakes import Results, example_text, held_out_results
from rnnviz.analysis.prediction import predict
from tests.helpers import small_model


def test_the_confusion_matrix_has_a_row_for_each_true_class():
    rows = [f"word{i % 7} word{i % 11} word{i % 13},{'aaabbc'[i % 6]}" for i in range(300)]
    model = small_model(3, text="\n".join(["text,label", *rows]), task="classify")
    labels, counted = model.outputs.tokens, Counter()
    for row in range(len(model.corpus.examples[1])):
        text, truth = example_text(model, row).split(" → ")
        counted[truth, predict(model, text).predictions[0].token] += 1
    expected = np.array([[counted[truth, guess] for guess in labels] for truth in labels])
    assert (expected != expected.T).any()
    np.testing.assert_array_equal(held_out_results(model).confusion(3), expected)


def test_many_labels_need_no_matrix_of_them_all():
    truths = np.array([0, 0, 1, 1, 19_999])
    guesses = np.array([0, 19_999, 0, 1, 1])
    found = Results(*[np.zeros(0)] * 7, truths, guesses)
    np.testing.assert_array_equal(found.confusion(2), [[1, 0], [1, 1]])
    assert found.pair_counts() == {(0, 0): 1, (0, 19_999): 1, (1, 0): 1, (1, 1): 1, (19_999, 1): 1}
