"""Tokens outside the vocabulary are often names, and stay out of a run file."""

from dataclasses import replace

import pytest

from rnnviz.storage.run_file import load_run, save_run
from tests.helpers import small_trainer

NAMES = [f"zyx{a}{b}" for a in "abcdefgh" for b in "abcdefgh"]
TEXTS = {
    "next": "".join(f"The doctor saw {name} and the nurse today. " for name in NAMES),
    "classify": "text,label\n"
    + "".join(f"the doctor saw {name} today,{'ab'[i % 2]}\n" for i, name in enumerate(NAMES)),
    "tag": "".join(f"the\tDET\ndoctor\tNOUN\nsaw\tVERB\n{name}\tNAME\n\n" for name in NAMES),
    "translate": "".join(f"the doctor saw {name}\tle docteur voit {name}\n" for name in NAMES),
}


def names_in(path, corpus):
    rare = set(NAMES) - {*corpus.vocabulary.tokens, *corpus.outputs.tokens}
    return [name for name in rare if name.encode() in path.read_bytes()]


@pytest.mark.parametrize("task", TEXTS)
def test_no_rare_word_is_saved(tmp_path, task):
    trainer = small_trainer(1, TEXTS[task], task=task, tokens="word", vocab=9)
    save_run(trainer.state(), path := tmp_path / "a.rnnviz")
    assert names_in(path, trainer.corpus) == []
    loaded = load_run(path)
    assert loaded.corpus.report.preview[:3] == ("the", "doctor", "saw")
    assert loaded.sentence == trainer.corpus.sentence and "<unk>" in loaded.sentence


def test_saving_an_older_run_again_removes_its_rare_words(tmp_path):
    state = small_trainer(1, TEXTS["classify"], task="classify", vocab=6).state()
    sentence = f"the doctor saw {NAMES[0]} today → a"
    older = replace(state, corpus=replace(state.corpus, sentence=sentence), sentence=sentence)
    save_run(older, path := tmp_path / "a.rnnviz")
    assert names_in(path, state.corpus) == []
    assert load_run(path).sentence == "the doctor saw <unk> today → a"
