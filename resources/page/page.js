// The page itself: it reads the controls, runs the network, and shows the result.
"use strict";

/** @type {Contents} */
const contents = JSON.parse(element("contents").textContent ?? "");
const { vocabulary, moments } = contents;
const tokenizer = new Tokenizer(contents.tokenizer, vocabulary);
const dark = matchMedia("(prefers-color-scheme: dark)");
const prefix = /** @type {HTMLTextAreaElement} */ (element("prefix"));
const slider = /** @type {HTMLInputElement} */ (element("moment"));
const temperature = /** @type {HTMLInputElement} */ (element("temperature"));
const rows = element("rows");

/** What the reader has chosen. */
const chosen = {
  language: contents.language,
  layer: contents.network.layers.length - 1,
  logarithmic: false,
  step: /** @type {number | null} */ (null), // by default, the last that has a loss
  typing: false, // whether the last word may be unfinished
};
let moment = moments[moments.length - 1];
let network = new Network(contents.network, moment.weights);
/** @type {Scene} */
let scene;
/** @type {Axis} */
let axis;

/** @param {string} id */
function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} tag @param {string} text */
function made(tag, text = "") {
  return Object.assign(document.createElement(tag), { textContent: text });
}

/** A text in the reader's language, with its fields filled in.
 * @param {string} name @param {Record<string, string | number>} values */
function word(name, values = {}) {
  const text = contents.words[chosen.language][name];
  return text.replace(/{(\w+)}/g, (field, key) => values[key]?.toLocaleString("en") ?? field);
}

/** Runs the network on the typed text, and shows everything. */
function refresh() {
  const { tokens, partial, problem } = typed();
  const targets = tokens.map((token) => tokenizer.idOf(token));
  const steps = network.read([vocabulary.boundary, ...targets]);
  const last = targets.length - 1;
  const scored = scoredSteps(tokens);
  const losses = steps.map((step, t) => (scored[t] ? -step.logProbabilities[targets[t]] : null));
  const selected = Math.max(0, Math.min(chosen.step ?? scored.lastIndexOf(true), last));
  scene = {
    steps,
    inputs: [vocabulary.tokens[vocabulary.boundary], ...tokens],
    targets,
    losses,
    selected,
    norms: losses[selected] === null ? [] : network.gradientNorms(selected, targets[selected]),
    firstKept: selected - moment.reach,
    layer: chosen.layer,
    logarithmic: chosen.logarithmic,
    largest: contents.network.cell.largest ?? largestState(steps),
    colourMap: contents.colourMaps[dark.matches ? "dark" : "light"],
    contents,
    word,
  };
  const overflows = Number.isNaN(steps[last + 1].logProbabilities[0]);
  element("problem").textContent = overflows ? word("overflows") : problem;
  element("continue").toggleAttribute("disabled", overflows || problem !== "");
  showTokens(tokens);
  showCandidates(partial, !overflows && !problem);
  describeRows();
  layOut();
}

/** Whether each token's step has a loss, as it has in the run's task. @param {string[]} tokens */
function scoredSteps(tokens) {
  const { lastOnly, questionMark } = contents;
  const mark = tokens.indexOf(questionMark);
  const answers = tokens.map((_, t) => mark >= 0 && t > mark && (t - mark) % 2 === 0);
  if (answers.includes(true)) return answers;
  return tokens.map((_, t) => !(lastOnly || questionMark) || t === tokens.length - 1);
}

/** Rounded up, so that the colours do not change at every key. @param {Step[]} steps */
function largestState(steps) {
  let largest = 1;
  for (const value of steps.flatMap((step) => step.states.flatMap(({ s }) => [...s.data]))) {
    while (Math.abs(value) > largest && Number.isFinite(value)) largest *= 2;
  }
  return largest;
}

/** The numbers and sentences that stand beside the rows. */
function describeRows() {
  const { selected: t, losses, largest } = scene;
  const rest = Object.keys(contents.network.cell.state).slice(1).join(", ");
  const total = losses.map(Number).reduce((sum, loss) => sum + loss);
  element("low").textContent = figures(-largest, 3);
  element("high").textContent = `+${figures(largest, 3)}`;
  element("total").textContent = word("total", { total: total.toFixed(1) });
  element("selected").textContent = String(t);
  const unknown = vocabulary.unknown >= 0 ? ` ${word("aboutUnknown")}` : "";
  element("aboutNetwork").textContent = word("aboutNetwork") + unknown;
  element("aboutGradient").textContent = [
    word("aboutGradient"),
    rest && word("pale", { parts: rest }),
    scene.firstKept > 0 && word("grey"),
  ]
    .filter(Boolean)
    .join(" ");
  const loss = losses[t];
  element("readout").textContent =
    loss === null
      ? ""
      : word("readout", {
          t,
          input: shown(scene.inputs[t]),
          target: shown(vocabulary.tokens[scene.targets[t]]),
          chance: percent(Math.exp(-loss), 1),
          loss: figures(loss, 3),
        });
}

/** Fits the columns to the page, and scrolls the selected one into sight. */
function layOut() {
  const width = rows.clientWidth;
  const count = scene.steps.length;
  const narrowest = contents.tokenizer.kind === "char" ? 38 : 54;
  const column = Math.max(narrowest, Math.min(76, Math.floor((width - GUTTER) / count)));
  element("sight").style.width = `${width}px`;
  element("span").style.width = `${Math.max(width, GUTTER + count * column)}px`;
  const least = GUTTER + (scene.selected + 2) * column - width;
  rows.scrollLeft = Math.max(least, Math.min(rows.scrollLeft, (scene.selected - 1) * column));
  axis = { count, column, width, scroll: rows.scrollLeft };
  paint();
}

function paint() {
  const colours = contents.colours[dark.matches ? "dark" : "light"];
  for (const [name, { height, draw }] of Object.entries(ROWS)) {
    const canvas = /** @type {HTMLCanvasElement} */ (element(name));
    draw(new Painter(canvas, height(scene), axis, colours), scene);
  }
}

/** Shows all that changes with the language, the theme or a switch, and then the rest. */
function dress() {
  document.documentElement.lang = chosen.language;
  document.title = word("title");
  for (const each of document.querySelectorAll("[data-word]")) {
    each.textContent = word(each.getAttribute("data-word") ?? "");
  }
  rows.setAttribute("aria-label", word("rows"));
  element("language").textContent = contents.words[nextLanguage()].language;
  element("heat").textContent = word("temperature", { value: temperature.value });
  element("update").textContent = word("update", { update: moment.update });
  slider.setAttribute("aria-valuetext", word("update", { update: moment.update }));
  for (const [index, button] of [...element("layers").children].entries()) {
    button.textContent = word("layer", { layer: index });
    button.setAttribute("aria-pressed", String(index === chosen.layer));
  }
  for (const [index, button] of [...element("axes").children].entries()) {
    button.textContent = word(index ? "log" : "linear");
    button.setAttribute("aria-pressed", String(index === Number(chosen.logarithmic)));
  }
  refresh();
  const stops = scene.colourMap.map((colour) => `rgb(${colour})`);
  element("key").style.background = `linear-gradient(to right, ${stops})`;
}

function nextLanguage() {
  const all = Object.keys(contents.words);
  return all[(all.indexOf(chosen.language) + 1) % all.length];
}

/** @param {string} text */
function setText(text, typing = false) {
  if (prefix.value !== text) {
    prefix.value = text;
    prefix.scrollTop = prefix.scrollHeight;
  }
  element("ownText").hidden = true;
  chosen.typing = typing;
  chosen.step = null;
  refresh();
  const address = new URL(location.href);
  address.hash = `#${encodeURIComponent(canonical(text))}`;
  try {
    history.replaceState(null, "", address);
  } catch {
    // A browser may refuse, in a notebook's frame or if it is asked too often.
  }
}

/** What follows the # in the address, or null if there is no #. */
function textInAddress() {
  if (!location.href.includes("#")) return null;
  // This way of decoding lets a stray % stand for itself.
  const encoded = location.hash.slice(1).replace(/[+&]/g, encodeURIComponent);
  return new URLSearchParams(`text=${encoded}`).get("text");
}

/** @param {number} step */
function select(step) {
  chosen.step = step;
  refresh();
}

/** @param {string} id @param {number} count @param {(index: number) => void} choose */
function addSwitch(id, count, choose) {
  for (let index = 0; count > 1 && index < count; index++) {
    const button = element(id).appendChild(made("button"));
    button.addEventListener("click", () => {
      choose(index);
      dress();
    });
  }
}

function connectRows() {
  addSwitch("layers", contents.network.layers.length, (index) => (chosen.layer = index));
  addSwitch("axes", 2, (index) => (chosen.logarithmic = index === 1));
  for (const name in ROWS) {
    element(name).addEventListener("click", ({ offsetX }) => {
      if (offsetX >= GUTTER) select(Math.floor((offsetX - GUTTER + axis.scroll) / axis.column));
    });
  }
  rows.addEventListener("keydown", (event) => {
    const t = scene.selected;
    const step = { ArrowLeft: t - 1, ArrowRight: t + 1, Home: 0, End: Infinity }[event.key];
    if (step === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    select(step);
  });
  rows.addEventListener("scroll", () => {
    if (axis.scroll === rows.scrollLeft) return;
    axis.scroll = rows.scrollLeft;
    paint();
  });
  // A scroll bar can change the width too, with no event on the window.
  new ResizeObserver(() => {
    if (rows.clientWidth !== axis.width) requestAnimationFrame(layOut);
  }).observe(rows);
}

function connectControls() {
  // Typing then replaces the network's own text, where it would run on from its last word.
  for (const event of ["focus", "click"]) {
    prefix.addEventListener(event, () => {
      if (!element("ownText").hidden) prefix.select();
    });
  }
  prefix.addEventListener("input", () => setText(prefix.value, true));
  addEventListener("hashchange", () => setText(textInAddress() ?? ""));
  element("continue").addEventListener("click", () => {
    chosen.typing = false;
    const room = contents.mostTokens - tokenizer.split(prefix.value).length;
    setText(continued(network, tokenizer, prefix.value, temperature.valueAsNumber, room));
  });
  element("training").hidden = moments.length < 2;
  slider.max = String(moments.length - 1);
  slider.value = slider.max;
  slider.addEventListener("input", () => {
    moment = moments[slider.valueAsNumber];
    network = new Network(contents.network, moment.weights);
    dress();
  });
  element("language").addEventListener("click", () => {
    chosen.language = nextLanguage();
    dress();
  });
  temperature.addEventListener("input", dress);
  dark.addEventListener("change", dress);
}

connectRows();
connectControls();
const given = textInAddress() ?? contents.prefix;
prefix.value = given ?? opening(network, tokenizer);
element("ownText").hidden = given !== null || !prefix.value;
dress();
