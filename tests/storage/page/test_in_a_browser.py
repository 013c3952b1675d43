"""The exported page in headless Chromium, against Python."""

import ast
import json
import random
from dataclasses import replace
from itertools import count, product
from urllib.parse import quote

import numpy as np
import pytest
from selenium.webdriver import ActionChains, Keys

import rnnviz
from rnnviz.analysis.model import Model
from rnnviz.analysis.prediction import predict
from rnnviz.analysis.trace import trace
from rnnviz.model.cells.equations import Term
from rnnviz.model.cells.operations import OPERATIONS
from rnnviz.storage.exports import Export
from rnnviz.storage.page.contents import contents_of
from rnnviz.storage.page.network import _nested
from rnnviz.text.tokens.tokenizer import KINDS, Tokenizer
from tests.browser import BROWSER, DRIVER, start_browser
from tests.helpers import EVERY_CELL, TEXT, small_model, small_trainer
from tests.model import own_cells

pytestmark = pytest.mark.skipif(
    not (BROWSER and DRIVER), reason="the exported page's tests need chromium and chromedriver"
)
SENTENCE = "The cat ran to the zebra. A bird sang"
NASTY = ("</script><script>window.broken=1</script>", "<!--<script>", "<img/src=x>", "__proto__")


@pytest.fixture(scope="module")
def browser():
    with start_browser() as started:
        yield started


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page from the disk. Anything in the browser's console fails the test."""
    names = count()

    def show(page, text=None):
        path = tmp_path / f"{next(names)}.html"
        path.write_text(page, encoding="utf-8")
        browser.get(path.as_uri() + ("" if text is None else f"#{quote(text)}"))

    yield show
    assert browser.get_log("browser") == []


def find(browser, selector):
    return browser.find_element("css selector", selector)


def candidates(browser):
    script = "return [...document.querySelectorAll('[data-token]')].map((e) => ({...e.dataset}))"
    return {each["token"]: float(each["probability"]) for each in browser.execute_script(script)}


def assert_predicts(browser, model, text):
    expected = {c.token: c.probability for c in predict(model, text).predictions}
    assert candidates(browser) == pytest.approx(expected, rel=1e-6)


def ask(browser, script, *arguments):
    """As JSON both ways, which keeps the order of keys and any lone surrogate."""
    wrapped = f"return JSON.stringify(({script})(...JSON.parse(arguments[0])))"
    return json.loads(browser.execute_script(wrapped, json.dumps(arguments)))


READ = """({network: description, moments}, ids) => {
    const net = new Network(description, moments[0].weights);
    net.read(ids.toReversed().with(0, ids[0]));  // so that some kept steps are out of date
    const steps = net.read(ids);
    return {
        chances: [...steps.at(-1).logProbabilities.map(Math.exp)],
        states: steps.map((step) => step.states.map(({s}) => [...s.data])),
        losses: ids.slice(1).map((y, t) => -steps[t].logProbabilities[y]),
        norms: ids.slice(1).map((y, t) => net.gradientNorms(t, y)),
    };
}"""
WIRINGS = (
    {},  # one-hot
    {"embedding": 3, "layers": 2, "bias": False},
    {"embedding": 6, "layers": 3, "tie": True},
)


def test_every_cell_and_wiring_agrees_with_python(browser, show):
    show(Export(small_model(0), 0).page())
    own = ("leaky", "minimal", "decay")
    rng = np.random.default_rng(0)
    for cell, wiring in product((*EVERY_CELL, *map(own_cells.load, own)), WIRINGS):
        trainer = small_trainer(0, cell=cell, hidden=6, **wiring)
        for array in (trainer.weights.table, trainer.weights.dense):
            array += rng.normal(0, 0.3, array.shape)
        model = Model.of(trainer.state())
        ids = model.input_ids(model.split(SENTENCE)).tolist()
        found = ask(browser, READ, contents_of(model, 0, (), None), ids)
        pairs = [(found["chances"], predict(model, SENTENCE).probabilities)]
        for layer in range(model.architecture.layers):
            expected = trace(model.with_layer(layer), model.passage(SENTENCE))
            pairs.append((found["losses"], expected.loss))
            pairs.append((np.array(found["states"])[:-1, layer], expected.state))
            for t, norms in enumerate(found["norms"]):
                rest = 0 if expected.grad_cell is None else expected.grad_cell[t, : t + 1]
                pairs.append((norms[layer]["s"], expected.grad_state[t, : t + 1]))
                pairs.append((norms[layer]["rest"], rest))
        for ours, python in pairs:
            np.testing.assert_allclose(ours, python, 1e-7, 1e-12, err_msg=f"{cell} {wiring}")


WORK_OUT = """(expression, arrays) => {
    const tape = [];
    const leaves = mapValues(arrays, (rows) => {
        const leaf = new Value(rows.length, rows[0].length, Float64Array.from(rows.flat()));
        return Object.assign(leaf, {gradient: leaf.data.map(() => 0)});
    });
    const result = OPERATIONS[expression[0]](tape, ...expression.slice(1).map((n) => leaves[n]));
    result.gradient.set(result.data.map((_, i) => i + 1));
    for (const value of tape.reverse()) value.back(value.gradient);
    return [[...result.data], ...expression.slice(1).map((name) => [...leaves[name].gradient])];
}"""


def test_every_operation_and_its_derivative_agree_with_python(browser, show):
    show(Export(small_model(0), 0).page())
    rng = np.random.default_rng(0)
    values = {"x": rng.normal(size=4), "p": rng.uniform(1, 2, 4), "M": rng.normal(size=(4, 4))}
    written = ["-x", "x + p", "x - p", "M * x", "x / p", "p ** x", "M @ x", "log(p)", "sqrt(p)"]
    written += ["outer(x, p)", "join(x, p)", "first(x)", "second(x)", "unit(x)"]
    written += [
        f"{f}(x)" for f in ("sigmoid", "tanh", "relu", "softplus", "exp", "abs", "sin", "cos")
    ]
    terms = [Term(ast.parse(text, mode="eval").body) for text in written]
    assert {term.operation for term in terms} == set(OPERATIONS)
    matrices = {name: np.atleast_2d(array).tolist() for name, array in values.items()}
    for term in terms:
        result = term.value(values)
        gradients = term.back(values, np.arange(1.0, result.size + 1).reshape(result.shape))
        found = ask(browser, WORK_OUT, _nested(term), matrices)
        for ours, python in zip(found, (result, *gradients), strict=True):
            np.testing.assert_allclose(ours, python.ravel(), 1e-9, err_msg=term.operation)


AWKWARD = """
The cat SAT don't rock’n’roll 'tis boys' Mr. DR e.g. p.M. J. I 3.14 1,000 x_y __ ½ ٣
. . , ! ? ... … -- — ' " " “ ” ‘ ) » * 。 ！ ， 」 । <s> <S> <unk> </script> ↲
İ ΟΔΟΣ ß e\u0301 q\u0323\u0307 क्षि 한 \u1112\u1161 𝒜 ひらがなー カタカナ 猫x 𠀀x
👩🏽\u200d🔬 🇫🇷🇩 ❤\ufe0f \u200d \u200c \u00ad \ufeff \ud800 \x1b[31m \0
"""
PIECES = (*AWKWARD.split(), *" " * 14, *"\n\n\r\t\xa0\u3000\x85\u2029\x1c\u2003", "\n\n", "\r\n")
SPLIT = """(rules, vocabulary, texts) => {
    const cutter = new Tokenizer(rules, vocabulary);
    return texts.map((text) => cutter.split(text));
}"""


def test_every_tokenizer_cuts_awkward_text_as_python_does(browser, show):
    model = small_model(0)
    show(Export(model, 0).page())
    data = contents_of(model, 0, (), None)
    vocabulary = data["vocabulary"] | {"tokens": ["<unk>", "<s>", "\n", "老人", "老", "河水"]}
    rng = random.Random(0)
    for kind, *flags in product(KINDS, *[(False, True)] * 4):
        tokenizer = Tokenizer(kind, *flags)
        many = 150 if kind == "word" else 15
        texts = ["".join(rng.choices(PIECES, k=rng.randrange(14))) for _ in range(many)]
        texts.append("老人看河水。“老人！”\n河水")
        found = ask(browser, SPLIT, data["tokenizer"] | vars(tokenizer), vocabulary, texts)
        for text, tokens in zip(texts, found, strict=True):
            assert tokens == tokenizer.split(text), (tokenizer, text)


WRITE = """(rules, vocabulary, lists) => {
    const cutter = new Tokenizer(rules, vocabulary);
    return lists.map((tokens) => appended(cutter, "", tokens));
}"""


def test_what_it_writes_is_well_spaced_and_splits_into_the_same_tokens(browser, show):
    model = small_model(0)
    show(Export(model, 0).page())
    data = contents_of(model, 0, (), None)
    text = 'he said, "go (now)!" then mr. x left. it was well-known\n\nthe end'
    rng = random.Random(0)
    for kind, lines, records in product(KINDS, (False, True), (False, True)):
        tokenizer = Tokenizer(kind, lines=lines, records=records)
        tokens = tokenizer.split(text)
        lists = [tokens, *(tokenizer.split(" ".join(rng.sample(tokens, 9))) for _ in range(9))]
        vocabulary = data["vocabulary"] | {"tokens": ["<unk>", tokenizer.boundary]}
        found = ask(browser, WRITE, data["tokenizer"] | vars(tokenizer), vocabulary, lists)
        assert [tokenizer.split(each) for each in found] == lists
        if tokenizer == Tokenizer("word"):
            assert found[0] == text


def test_the_steps_that_have_a_loss_are_those_of_the_task(browser, show):
    texts = {"recall": ["C 4 0 ? C"], "pairs": ["c Q m B ? m B c Q", "c Q ? c Q m", "c Q ? c"]}
    for corpus in texts:
        run = rnnviz.train(corpus, hidden=4, steps=0)
        show(run.page().html)
        for text in texts[corpus]:
            losses = ask(browser, "(text) => (setText(text), scene.losses.map(Number))", text)
            assert losses == pytest.approx([*run.trace(text).loss, 0])


def test_a_reader_types_chooses_continues_and_rewinds(browser, show):
    trainer = small_trainer(0, layers=2)
    untrained = trainer.checkpoint()
    for _ in range(20):
        trainer.step()
    model = Model.of(trainer.state())
    show(Export(model, 20, (untrained,)).page(), "The dog")
    assert_predicts(browser, model, "The dog")

    box = find(browser, "#prefix")
    box.send_keys(" sa")
    assert set(candidates(browser)) == {"sat", "sang"}
    token = next(iter(candidates(browser)))
    box.send_keys(Keys.TAB, Keys.ENTER)
    text = f"The dog {token}"
    assert box.get_property("value") == text and browser.current_url.endswith(f"#{quote(text)}")
    assert_predicts(browser, model, text)

    losses = trace(model, model.passage(text)).loss
    find(browser, "#rows").send_keys(Keys.LEFT)
    assert f"“the”, and gave “dog” a chance of {np.exp(-losses[1]):.1%}" in readout(browser)
    row = find(browser, "#loss")
    ActionChains(browser).move_to_element_with_offset(
        row, 80 - row.size["width"] / 2, 0
    ).click().perform()
    assert readout(browser).startswith("At step 0") and f"{losses[0]:.3g} nats" in readout(browser)

    find(browser, "#moment").send_keys(Keys.HOME)
    assert_predicts(browser, replace(model, stored=untrained.weights), text)
    find(browser, "#continue").click()
    assert box.get_property("value").startswith(text) and box.get_property("value") != text
    find(browser, "#language").click()
    assert find(browser, "#continue").text == "续写"


def readout(browser):
    return find(browser, "#readout").text


def test_typing_replaces_the_text_that_the_network_wrote(browser, show):
    show(Export(small_model(), 0).page())
    box = find(browser, "#prefix")
    assert box.get_attribute("value")
    ActionChains(browser).click(box).send_keys("a").perform()
    # Somewhere else, or a fast machine would make it a double click, which selects the word.
    ActionChains(browser).move_by_offset(40, 0).click().send_keys(" cat").perform()
    assert box.get_attribute("value") == "a cat"


def test_tokens_and_titles_stay_text_and_nothing_can_be_fetched(browser, show):
    cell = rnnviz.load_cell(type("Odd", (own_cells.Sigmoid,), {"label": NASTY[0]}))
    model = small_model(
        1, text=f"{' '.join(NASTY)} $title 100%\n" * 20, tokens="whitespace", cell=cell
    )
    text = f"{' '.join(NASTY)} a+b&c#d 100%"
    show(Export(model, 1).page(), text)
    assert find(browser, "#prefix").get_property("value") == text
    assert_predicts(browser, model, text)
    assert set(NASTY) < set(candidates(browser)) and NASTY[0] in find(browser, "header p").text
    assert browser.execute_script("return [window.broken, document.images.length]") == [None, 0]
    # A data address needs no network, so only the page's policy can refuse it.
    attempt = "fetch('data:,').then(() => 'fetched', () => 'refused').then(arguments[0])"
    assert browser.execute_async_script(attempt) == "refused"
    assert "Content Security Policy" in browser.get_log("browser")[0]["message"]


def test_it_says_why_it_cannot_read_a_text(browser, show):
    model = small_model(0)
    show(Export(model, 0).page(), "the " * 1300)
    assert "only the first 1,200 tokens" in find(browser, "#problem").text
    exploding = small_trainer(0, cell="relu")
    exploding.weights.dense[:] = 1e30
    show(Export(Model.of(exploding.state()), 0).page(), "the " * 20)
    assert "overflows" in find(browser, "#problem").text
    corpus = replace(model.corpus, vocabulary=replace(model.vocabulary, unknown=-1))
    show(Export(replace(model, corpus=corpus), 0).page(), "the zebra ran")
    assert "cannot read “zebra”" in find(browser, "#problem").text and not candidates(browser)


def test_a_notebook_shows_it_live(browser, show):
    run = rnnviz.train(text=TEXT, hidden=4, steps=1)
    show(f"<meta charset='utf-8'>{run.page('the cat')._repr_html_()}")
    browser.switch_to.frame(0)
    find(browser, "#prefix").send_keys(" sat")
    expected = {c.token: c.probability for c in run.predict("the cat sat").predictions}
    assert candidates(browser) == pytest.approx(expected)
    browser.switch_to.default_content()
