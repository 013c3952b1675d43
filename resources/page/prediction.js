// The panel with the typed text: its tokens, and the candidates for the next one.
"use strict";
/* exported typed, showTokens, showCandidates */

const CANDIDATES = 10;
const SHOWN_TOKENS = 24; // the last ones of a long text

/** The tokens that the network reads, any half-typed word after them, and what is wrong. */
function typed() {
  const tokens = tokenizer.split(prefix.value);
  let partial = "";
  const last = tokens.at(-1) ?? "";
  if (chosen.typing && /\S$/.test(prefix.value) && !tokenizer.ids.has(last)) {
    if (completions(last).length) partial = tokens.pop() ?? "";
  }
  let problem = "";
  if (tokens.length > contents.mostTokens) {
    tokens.length = contents.mostTokens;
    problem = word("tooLong", { limit: contents.mostTokens });
  }
  const unreadable = tokens.findIndex((token) => tokenizer.idOf(token) < 0);
  if (unreadable >= 0) problem = word("unreadable", { token: shown(tokens.splice(unreadable)[0]) });
  return { tokens, partial, problem };
}

/** The ids of the tokens that begin so. @param {string} start */
function completions(start) {
  const { tokens, unknown, boundary } = vocabulary;
  return [...tokens.keys()].filter(
    (id) => tokens[id].startsWith(start) && id !== unknown && !(start && id === boundary),
  );
}

/** @param {string[]} tokens */
function showTokens(tokens) {
  const chips = tokens.slice(-SHOWN_TOKENS).map((token) => {
    const chip = made("span", shown(token));
    if (tokenizer.idOf(token) === vocabulary.unknown) {
      chip.className = "unknown";
      chip.title = word("unknownToken");
    }
    return chip;
  });
  element("tokens").replaceChildren(tokens.length > SHOWN_TOKENS ? "…" : "", ...chips);
}

/** @param {string} partial - a half-typed word that they must begin with
 * @param {boolean} read - whether the network could read the whole text */
function showCandidates(partial, read) {
  const chances = scene.steps[scene.steps.length - 1].logProbabilities.map(Math.exp);
  const best = completions(partial)
    .sort((a, b) => chances[b] - chances[a])
    .slice(0, read ? CANDIDATES : 0);
  const fullBar = [0.25, 0.5].find((chance) => chance >= chances[best[0]]) ?? 1;
  const buttons = best.map((id) => {
    const token = vocabulary.tokens[id];
    const bar = made("i");
    bar.style.width = `${(100 * chances[id]) / fullBar}%`;
    const button = made("button");
    button.append(made("span", shown(token)), bar, made("span", percent(chances[id], 1)));
    button.title = shown(token);
    button.dataset.token = token;
    button.dataset.probability = String(chances[id]);
    button.addEventListener("click", () => {
      const kept = partial ? prefix.value.slice(0, -partial.length) : prefix.value;
      setText(appended(tokenizer, kept, [token]));
      element("candidates").querySelector("button")?.focus({ preventScroll: true });
    });
    return button;
  });
  element("candidates").replaceChildren(...buttons);
  element("question").textContent = word(partial ? "beginning" : "question", { partial });
  const outside = read && vocabulary.unknown >= 0 && percent(chances[vocabulary.unknown], 1);
  element("unknown").textContent = outside ? word("outside", { chance: outside }) : "";
}
