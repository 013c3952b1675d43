// Writing onward: drawing tokens from the network, and adding them to a text.
"use strict";
/* exported continued, opening */

/** The text with more tokens, spaced as a writer would, so that it splits into them again.
 * @param {Tokenizer} tokenizer @param {string} text @param {string[]} tokens */
function appended(tokenizer, text, tokens) {
  const { kind, records } = tokenizer.rules;
  const { tokens: all, boundary } = tokenizer.vocabulary;
  const wanted = tokenizer.split(text);
  for (const token of tokens) {
    const afterBoundary = wanted.at(-1) === all[boundary];
    wanted.push(token);
    let written = token === all[boundary] ? tokenizer.boundary : token;
    if (records && written === "\n") written = "\n\n";
    const spelled = text + (kind === "char" || !text || /\s$/.test(text) ? "" : " ") + written;
    // Each of these reads better than that, and will do if it gives the same tokens.
    const nicer = records && token === LINE_BREAK ? [text + "\n"] : [];
    if (kind !== "char") {
      const bare = text.replace(/ *(<s> *)?$/, (end) => (afterBoundary ? "" : end.trimEnd()));
      const gaps = [...(leans(tokenizer.rules, bare, token) ? [""] : []), " ", "\n", "\n\n"];
      if (bare) nicer.push(...gaps.slice(0, afterBoundary ? 4 : 1).map((g) => bare + g + written));
    }
    const same = JSON.stringify(wanted);
    text = nicer.find((way) => JSON.stringify(tokenizer.split(way)) === same) ?? spelled;
  }
  return text;
}

/** Whether a token follows the text with no space between.
 * @param {TokenizerDescription} rules @param {string} text @param {string} token */
function leans(rules, text, token) {
  const last = lastOf(text);
  const quoting = count(text, '"') % 2 === 1;
  if (rules.kind !== "word" || token === BOUNDARY) return false;
  if (UNSPACED.test(last + firstOf(token))) return true;
  if (quoting && (token === '"' || last === '"')) return true;
  return rules.leansLeft.includes(firstOf(token)) || rules.leansRight.includes(last);
}

/** Draws tokens until a sentence or a line ends. It never draws the unknown token.
 * @param {Network} network @param {Tokenizer} tokenizer @param {string[]} tokens
 * @param {{most: number, temperature: number, random: () => number}} how */
function drawn(network, tokenizer, tokens, { most, temperature, random }) {
  const { tokens: all, boundary, unknown, end } = tokenizer.vocabulary;
  const inputs = [boundary, ...tokens.map((token) => tokenizer.idOf(token))];
  /** @type {string[]} */
  const written = [];
  while (written.length < most) {
    const step = network.read(inputs)[inputs.length - 1];
    let chosen = -1;
    let best = -Infinity;
    step.logProbabilities.forEach((log, id) => {
      // The largest of these is a draw from the softmax at that temperature.
      const score = log - temperature * Math.log(-Math.log(random()));
      const empty = id === boundary && inputs.at(-1) === boundary;
      if (score > best && id !== unknown && !empty) {
        chosen = id;
        best = score;
      }
    });
    if (chosen < 0 || chosen === end || (chosen === boundary && written.length)) break;
    inputs.push(chosen);
    written.push(all[chosen]);
  }
  return written;
}

/** @param {Network} network @param {Tokenizer} tokenizer @param {string} text
 * @param {number} temperature @param {number} room - how many more tokens the page can show */
function continued(network, tokenizer, text, temperature, room) {
  const most = Math.min(room, tokenizer.rules.kind === "char" ? 80 : 30);
  const how = { most, temperature, random: Math.random };
  return appended(tokenizer, text, drawn(network, tokenizer, tokenizer.split(text), how));
}

/** A text to start with. The model writes it, since the page holds none of the corpus.
 * @param {Network} network @param {Tokenizer} tokenizer */
function opening(network, tokenizer) {
  let seed = 1; // so that everyone who opens the page sees the same
  const random = () => (seed = (seed * 48271) % 0x7fffffff) / 0x7fffffff;
  const how = { most: tokenizer.rules.kind === "char" ? 22 : 12, temperature: 0.6, random };
  const tries = Array.from({ length: 6 }, () => drawn(network, tokenizer, [], how).slice(0, -1));
  /** @param {string[]} tokens */
  const letters = (tokens) => tokens.filter((token) => /\p{L}/u.test(token)).length;
  const best = tries.reduce((one, other) => (letters(other) > letters(one) ? other : one));
  return appended(tokenizer, "", best);
}
