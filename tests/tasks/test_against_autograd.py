"""Every task and cell, on padded batches, against PyTorch's own modules loaded from the export."""

from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load_file

from rnnviz.analysis.check.gradient_check import check_gradient
from rnnviz.analysis.model import Model
from rnnviz.analysis.trace import text_gradient, trace
from rnnviz.model.fast.gradient import loss_and_gradient
from rnnviz.storage.pytorch import export_state_dict
from rnnviz.tasks.passage import Passage
from tests.helpers import CELLS, TAGGED, small_trainer
from tests.model.own_cells import load

WORDS = ["a", "b c", "c a b", "b b a c a", "a c", "c c b a", "b", "a b", "c b b", "a a a c b c"]
TEXTS = {
    "classify": "text,label\n" + "\n".join(f"{w},{'xyz'[i % 3]}" for i, w in enumerate(WORDS)),
    "translate": "from,to\n"
    + "\n".join(f"{w},{v}" for w, v in zip(WORDS, WORDS[::-1], strict=True)),
    "tag": TAGGED + "\ndog\tNOUN\n\nfish\tNOUN\nduck\tVERB\n\nsaw\tVERB\nthe\tDET\ndog\tNOUN\n",
}
SHAPES = [
    ("classify", {}),
    ("classify", {"bidirectional": True, "layers": 2}),
    ("tag", {"layers": 2}),
    ("tag", {"bidirectional": True, "embedding": 3}),
    ("translate", {"attention": False, "layers": 2}),
    ("translate", {"embedding": 3}),
    ("translate", {"bidirectional": True, "layers": 2}),
]


def prepared(task, cell, shape):
    choices = {"hidden": 4, "dtype": "float64", "tokens": "whitespace", "input_range": 1} | shape
    trainer = small_trainer(3, TEXTS[task], task=task, cell=load(cell), **choices)
    examples = trainer.corpus.examples[0]
    rows = np.argsort(examples.texts.lengths)[[-1, 0, 2, 1]]
    return Model.of(trainer.state()), trainer.task, examples, rows


def tuned(model, batch, truncate=None):
    result = loss_and_gradient(model.stored, batch, mean=False, truncate=truncate)
    return result.loss, result.gradient.whole().named


class Oracle:
    def __init__(self, model, path):
        self.torch = torch = pytest.importorskip("torch")
        export_state_dict(model, path)
        state, settings, nn = load_file(path), model.settings, torch.nn
        kind = {"lstm": nn.LSTM, "gru": nn.GRU}.get(settings.cell, nn.RNN)
        extra = {"nonlinearity": settings.cell} if kind is nn.RNN else {}
        self.net = nn.ModuleDict({"decoder": nn.Linear(*state["decoder.weight"].shape[::-1])})
        for part, both in (("", settings.bidirectional), ("decoder_", False)):
            if (U := state.get(f"{part}rnn.weight_ih_l0")) is not None:
                self.net[f"{part}rnn"] = kind(
                    U.shape[1], 4, settings.layers, bidirectional=both, **extra
                )
            if (table := state.get(f"{part}embedding.weight")) is not None:
                self.net[f"{part}embedding"] = nn.Embedding(*table.shape)
        self.net.double().load_state_dict({k: torch.tensor(v) for k, v in state.items()})
        self.settings = settings

    def read(self, part, ids, start=None):
        ids, rnn = self.torch.tensor(ids, dtype=self.torch.long), self.net[f"{part}rnn"]
        if f"{part}embedding" in self.net:
            return rnn(self.net[f"{part}embedding"](ids), start)
        return rnn(self.torch.nn.functional.one_hot(ids, rnn.input_size).double(), start)

    def losses(self, text, answer):
        """One example alone, so that there is no padding to get wrong."""
        torch, task, ways = self.torch, self.settings.task, 1 + self.settings.bidirectional
        self.states, last = self.read("", [1, *text] if task == "classify" else text)
        features = self.states
        if task == "classify":
            features = (last[0] if isinstance(last, tuple) else last)[-ways:].reshape(1, -1)
        elif task == "translate":

            def summed(state):
                return state.reshape(-1, ways, 4).sum(1)

            start = tuple(map(summed, last)) if isinstance(last, tuple) else summed(last)
            features, _ = self.read("decoder_", [1, *answer], start)
            answer = [*answer, 1]
            if self.settings.attention:
                h = self.states.reshape(-1, ways, 4).sum(1)
                self.alpha = (features @ h.T).softmax(-1)
                features = torch.cat((features, self.alpha @ h), -1)
        y = torch.tensor(answer, dtype=torch.long)
        return torch.nn.functional.cross_entropy(self.net["decoder"](features), y, reduction="none")


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize(("task", "shape"), SHAPES)
def test_losses_and_gradients(task, shape, cell, tmp_path):
    model, kind, examples, rows = prepared(task, cell, shape)
    oracle = Oracle(model, tmp_path / "a.safetensors")
    each = [oracle.losses(examples.texts[r].tolist(), examples.answers[r].tolist()) for r in rows]
    total = sum(losses.sum() for losses in each)
    total.backward()
    result = loss_and_gradient(model.stored, kind.batch(examples, rows), mean=False)
    assert result.loss == pytest.approx(total.item(), rel=1e-9)
    export_state_dict(replace(model, stored=result.gradient.whole()), tmp_path / "g.safetensors")
    for name, found in load_file(tmp_path / "g.safetensors").items():
        expected = oracle.net.get_parameter(name).grad.numpy()
        own = slice(-4, None) if "bias_hh" in name else slice(None)  # only a GRU's last is its own
        if "bias_hh" not in name or cell == "gru":
            np.testing.assert_allclose(found[own], expected[own], atol=1e-9, err_msg=name)

    found = trace(model, Passage.of(kind.batch(examples, rows[-1:]), model.corpus))
    np.testing.assert_allclose(found.loss[found.scored], each[-1].detach(), atol=1e-9)
    np.testing.assert_allclose(found.state[: len(oracle.states)], oracle.states.detach(), atol=1e-9)
    if found.attention is not None:
        np.testing.assert_allclose(found.attention, oracle.alpha.detach(), atol=1e-9)


@pytest.mark.parametrize("truncate", [None, 0, 2])
@pytest.mark.parametrize("cell", ["lstm", "gru", "decay", "table"])
@pytest.mark.parametrize(("task", "shape"), SHAPES)
def test_a_padded_batch_is_the_sum_of_its_examples_in_the_plain_form(task, shape, cell, truncate):
    model, kind, examples, rows = prepared(task, cell, shape)
    passages = [Passage.of(kind.batch(examples, rows[i:][:1]), model.corpus) for i in range(4)]
    alone = [text_gradient(model, passage, truncate).named for passage in passages]
    for name, found in tuned(model, kind.batch(examples, rows), truncate)[1].items():
        np.testing.assert_allclose(found, sum(one[name] for one in alone), atol=1e-10)


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize(("task", "shape"), SHAPES)
def test_the_check_passes(task, shape, cell):
    model, kind, examples, rows = prepared(task, cell, shape)
    passage = Passage.of(kind.batch(examples, rows[:1]), model.corpus)
    assert [c.name for c in check_gradient(model, passage) if not c.passed] == []


def test_truncation_counts_the_steps_from_the_decoder_back_into_the_encoder():
    model, *_ = prepared("translate", "gru", {"attention": False})
    passage = model.passage("a b c → a").first_steps(4)
    for limit in range(4):
        reached = text_gradient(model, passage, limit).named["U"].any(axis=0)
        assert {*model.vocabulary.decode(np.flatnonzero(reached))} == {*"cba"[:limit]}
    whole = text_gradient(model, passage).dense
    np.testing.assert_allclose(text_gradient(model, passage, 3).dense, whole, atol=1e-14)


@pytest.mark.parametrize(("task", "shape"), [("tag", {"bidirectional": True}), ("translate", {})])
def test_the_tables_hold_each_losss_gradient_at_each_state(task, shape):
    torch = pytest.importorskip("torch")
    model, kind, examples, rows = prepared(task, "tanh", shape)
    passage = Passage.of(kind.batch(examples, rows[:1]), model.corpus)
    p = {name: torch.tensor(v, requires_grad=True) for name, v in model.stored.named.items()}

    def chain(part, ids, s=None):
        states, s = [], torch.zeros(4).double() if s is None else s
        for token in ids:
            s = torch.tanh(p[f"U{part}"][:, token] + p[f"W{part}"] @ s + p[f"b_s{part}"])
            states.append(s)
        return states

    ids, n = passage.input_ids.tolist(), passage.source
    if task == "tag":
        ways = list(zip(chain("", ids), chain("_reverse", ids[::-1])[::-1], strict=True))
        features = [torch.cat(pair) for pair in ways]
    else:
        h = chain("", ids[:n])
        ways, keys = [(s,) for s in h + chain("_decoder", ids[n:], h[-1])], torch.stack(h)
        features = [torch.cat((s, (keys @ s).softmax(0) @ keys)) for (s,) in ways]
    found = trace(model, passage).grad_state
    for t in np.flatnonzero(passage.scored):
        loss = -(p["V"] @ features[t] + p["b_o"]).log_softmax(0)[passage.target_ids[t]]
        for k, states in enumerate(ways):
            grads = torch.autograd.grad(loss, states, retain_graph=True, materialize_grads=True)
            assert found[t, k] == pytest.approx(torch.cat(grads).norm().item(), abs=1e-12)
