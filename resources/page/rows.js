// The four rows over the text: the unrolled network, its states, its losses and one gradient.
"use strict";
/* exported ROWS */

/** @typedef {object} Scene - all that the rows show, from one text and one set of weights
 * @property {Step[]} steps - one for each token, and a last one that predicts what follows
 * @property {string[]} inputs
 * @property {number[]} targets - their ids; the last step has none
 * @property {(number | null)[]} losses
 * @property {number} selected - the step whose gradient is shown
 * @property {Norms[]} norms - for each layer; empty if that step has no loss
 * @property {number} firstKept - training does not follow the gradient beyond this step
 * @property {number} layer
 * @property {boolean} logarithmic
 * @property {number} largest - the size of an entry of s that gets the strongest colour
 * @property {number[][]} colourMap
 * @property {Contents} contents
 * @property {(name: string, values?: Record<string, number>) => string} word
 */

const LAYER_HEIGHT = 66;
const TOKEN_LINE = 20; // the height of the tokens under a row

/** @type {Record<string, {height: (scene: Scene) => number, draw: typeof drawNetwork}>} */
const ROWS = {
  network: { height: (scene) => 128 + LAYER_HEIGHT * layerCount(scene), draw: drawNetwork },
  states: { height: () => 128 + TOKEN_LINE, draw: drawStates },
  loss: { height: () => 88 + TOKEN_LINE, draw: drawLosses },
  gradient: { height: () => 108 + TOKEN_LINE, draw: drawGradient },
};

/** @param {Painter} painter @param {Scene} scene */
function drawNetwork(painter, scene) {
  const { column } = painter.axis;
  const { tokens, unknown } = scene.contents.vocabulary;
  const layers = layerCount(scene);
  const side = Math.min(38, column - 20);
  const room = column - 6;
  const inputTop = painter.height - 44;
  /** @param {number} layer */
  const middle = (layer) => inputTop - LAYER_HEIGHT * (layer + 0.5) - 13;
  const largest = Math.max(0, ...gradientSeries(scene, scene.norms).flat().filter(Number.isFinite));

  painter.label(scene.word("nextToken"), 11, "y");
  painter.label(scene.word("guess"), 40, "ô");
  for (let layer = 0; layer < layers; layer++) {
    if (layers > 1) painter.label(scene.word("layer", { layer }), middle(layer));
    else painter.label(scene.word("state"), middle(layer), "s");
  }
  painter.label(scene.word("input"), inputTop + 12, "x");
  painter.label(scene.word("step"), inputTop + 35);
  shadeSelected(painter, scene);

  painter.columns((t, x) => {
    const { guess, logProbabilities, states, input } = scene.steps[t];
    // Guessing that a token is unknown is not a right guess.
    const right = guess === scene.targets[t] && guess !== unknown && scene.losses[t] !== null;
    const style = right ? { fill: "right_soft", edge: "right" } : { fill: "card", edge: "line" };
    if (t in scene.targets) painter.text(shown(scene.inputs[t + 1]), x, 11, { room });
    else painter.line(x - 14, 17.5, x + 14, 17.5, "muted", 1, 2); // a blank, yet to be filled in
    painter.box(x, 23, column - 3, 35, { ...style, radius: 7 });
    painter.text(shown(tokens[guess]), x, 34, { room, bold: right });
    const chance = percent(Math.exp(logProbabilities[guess]), 0);
    painter.text(chance, x, 49, { colour: "muted", size: 11, room });
    const fill = input === unknown ? "wrong_soft" : "forward_soft";
    painter.box(x, inputTop, column - 3, 24, { fill, radius: 7 });
    painter.text(shown(scene.inputs[t]), x, inputTop + 12, { room });
    painter.text(String(t), x, inputTop + 35, { colour: "muted", size: 11 });

    const top = middle(layers - 1) - side / 2;
    drawWire(painter, "V", x, top, 59);
    if (t === scene.selected && scene.norms.length) {
      painter.arrow(x + 10, 59, x + 10, top, "gradient", 4);
    }
    states.forEach(({ s }, layer) => {
      const y = middle(layer);
      const below = layer ? middle(layer - 1) - side / 2 : inputTop;
      drawWire(painter, "U", x, below, y + side / 2);
      painter.box(x, y - side / 2, side, side, { fill: "card", edge: "muted", radius: 5 });
      const squares = pictureOf(s.data, Math.ceil(Math.sqrt(s.columns)), scene);
      painter.picture(squares, x, y - side / 2 + 3, side - 6, side - 6);
      if (!t) return;
      const from = x - column + side / 2;
      const hasW = "W" in scene.contents.network.layers[layer];
      painter.arrow(from, y - 5, x - side / 2, y - 5, hasW ? "W" : "muted");
      if (hasW) painter.text("W", x - column / 2, y - 15, { colour: "W", size: 10, bold: true });
      const norms = scene.norms[layer];
      if (!norms || t > scene.selected) return;
      const share = Math.min(1, Math.hypot(norms.s[t - 1], norms.rest[t - 1]) / largest);
      if (!(share > 0)) return;
      painter.pen.globalAlpha = Math.min(1, 0.2 + 3 * share);
      painter.arrow(x - side / 2, y + 7, from, y + 7, "gradient", 0.6 + 4.4 * share);
      painter.pen.globalAlpha = 1;
    });
  });
}

/** @param {Painter} painter @param {string} matrix @param {number} x @param {number} from
 * @param {number} to */
function drawWire(painter, matrix, x, from, to) {
  painter.arrow(x, from, x, to, matrix);
  painter.text(matrix, x - 10, (from + to) / 2 + 3, { colour: matrix, size: 10, bold: true });
}

/** @param {Painter} painter @param {Scene} scene */
function drawStates(painter, scene) {
  const { column } = painter.axis;
  const height = painter.height - TOKEN_LINE;
  painter.label(scene.word("unit", { unit: 0 }), 7);
  painter.label(scene.word("unit", { unit: scene.contents.network.hidden - 1 }), height - 6);
  painter.columns((t, x) => {
    const units = pictureOf(scene.steps[t].states[scene.layer].s.data, 1, scene);
    painter.picture(units, x, 0, column - 1, height);
    if (t !== scene.selected) return;
    painter.box(x, 1, column - 2, height - 2, { edge: "selected", thickness: 2 });
  });
  drawTokens(painter, scene.word("input"), scene.inputs);
}

/** @param {Painter} painter @param {Scene} scene */
function drawLosses(painter, scene) {
  const blind = Math.log(scene.contents.vocabulary.tokens.length);
  const finite = scene.losses.map(Number).filter(Number.isFinite);
  shadeSelected(painter, scene);
  const y = drawLinearAxis(painter, Math.max(1.1 * blind, ...finite));
  painter.rule(y(blind), "muted", 4);
  painter.columns((t, x) => {
    const loss = scene.losses[t];
    if (loss === null) return;
    const top = Math.min(y(loss), y(0) - 1);
    painter.box(x, top, 0.64 * painter.axis.column, y(0) - top, { fill: "forward" });
    // The number goes inside the bar if the dashed line would otherwise run through it.
    const inside = top > y(blind) && top < y(blind) + 13;
    const lettering = { colour: inside ? "on_accent" : "muted", size: 11 };
    painter.text(loss.toFixed(1), x, inside ? top + 8 : top - 7, lettering);
  });
  drawTokens(painter, scene.word("nextToken"), scene.inputs.slice(1));
}

/** Bars on a linear axis. A log axis has no zero for bars to stand on, so it has dots.
 * @param {Painter} painter @param {Scene} scene */
function drawGradient(painter, scene) {
  drawTokens(painter, scene.word("input"), scene.inputs);
  if (!scene.norms.length) {
    painter.text(scene.word("noLoss"), GUTTER, 40, { colour: "muted", align: "left" });
    return;
  }
  const { column } = painter.axis;
  const series = gradientSeries(scene, [scene.norms[scene.layer]]);
  const sizes = series.flat().filter((size) => size > 0 && size < Infinity);
  if (!sizes.length) sizes.push(1);
  shadeSelected(painter, scene);
  const y = scene.logarithmic
    ? drawLogAxis(painter, Math.min(...sizes), Math.max(...sizes))
    : drawLinearAxis(painter, Math.max(...sizes));
  const bottom = painter.height - TOKEN_LINE;
  const width = (0.64 * column) / series.length;
  /** @type {Lettering} */
  const small = { colour: "muted", size: 10, room: column - 2 };

  painter.columns((k, x) => {
    if (k > scene.selected) return;
    const fill = k < scene.firstKept ? "dropped" : "gradient";
    series.forEach((values, index) => {
      const middle = x + (index - (series.length - 1) / 2) * width;
      const top = Math.min(y(values[k]), bottom - 1); // a hairline tells tiny from none at all
      if (values[k] === 0 || (series.length === 1 && column > 40)) {
        painter.text(figures(values[k], 2), middle, top - (scene.logarithmic ? 11 : 7), small);
      }
      if (values[k] === 0) return;
      painter.pen.globalAlpha = index ? 0.45 : 1;
      if (scene.logarithmic) {
        if (values[k + 1]) painter.line(x, top, x + column, y(values[k + 1]), fill, 1.5);
        painter.box(x, top - 3.5, 7, 7, { fill, radius: 3.5 });
      } else {
        painter.box(middle, top, width, bottom - top, { fill });
      }
      painter.pen.globalAlpha = 1;
    });
  });
}

/** The gradient at s, and at the rest of the state if the cell keeps more.
 * @param {Scene} scene @param {Norms[]} layers */
function gradientSeries(scene, layers) {
  const keepsMore = Object.keys(scene.contents.network.cell.state).length > 1;
  return layers.flatMap(({ s, rest }) => (keepsMore ? [s, rest] : [s]));
}

/** Draws round ticks from 0, and gives the way from a value to its y.
 * @param {Painter} painter @param {number} highest */
function drawLinearAxis(painter, highest) {
  const bottom = painter.height - TOKEN_LINE;
  /** @param {number} value */
  const y = (value) => bottom - (bottom - 16) * Math.min(1, value / highest);
  const decade = 10 ** Math.floor(Math.log10(highest / 4));
  const gap = decade * ([1, 2, 5].find((n) => 4 * n * decade > highest) ?? 10);
  for (let n = 0; n < 5 && n * gap <= highest; n++) {
    painter.rule(y(n * gap), n ? "grid" : "line");
    painter.label(figures(n * gap, 2), y(n * gap) - (n ? 0 : 3));
  }
  return y;
}

/** @param {Painter} painter @param {number} lowest @param {number} highest */
function drawLogAxis(painter, lowest, highest) {
  const bottom = painter.height - TOKEN_LINE - 4;
  const high = Math.ceil(Math.log10(highest));
  const low = Math.min(high - 2, Math.floor(Math.log10(lowest)));
  /** @param {number} value */
  const y = (value) =>
    bottom - (bottom - 18) * Math.min(1, (Math.log10(value) - low) / (high - low));
  for (let power = high; power >= low; power -= Math.ceil((high - low) / 4)) {
    painter.rule(y(10 ** power), "grid");
    painter.label(figures(10 ** power, 1), y(10 ** power));
  }
  return y;
}

/** @param {Painter} painter @param {string} label @param {string[]} tokens */
function drawTokens(painter, label, tokens) {
  const y = painter.height - TOKEN_LINE / 2 + 1;
  const room = painter.axis.column - 4;
  painter.label(label, y);
  painter.columns((t, x) => painter.text(shown(tokens[t] ?? ""), x, y, { size: 12, room }));
}

/** Behind whatever is there already. @param {Painter} painter @param {Scene} scene */
function shadeSelected(painter, scene) {
  painter.columns((t, x) => {
    if (t !== scene.selected) return;
    painter.pen.globalCompositeOperation = "destination-over";
    painter.box(x, 0, painter.axis.column, painter.height, { fill: "selected_soft", radius: 5 });
  });
}

/** @type {WeakMap<Float64Array, Map<string, OffscreenCanvas>>} */
const pictures = new WeakMap();

/** A pixel for each unit, in rows of that many.
 * @param {Float64Array} units @param {number} across @param {Scene} scene */
function pictureOf(units, across, { largest, colourMap }) {
  const key = [across, largest, colourMap[0]].join();
  const kept = pictures.get(units) ?? new Map();
  pictures.set(units, kept);
  if (!kept.has(key)) {
    const pixels = new ImageData(across, Math.ceil(units.length / across));
    units.forEach((value, unit) => {
      const colour = colourMap[Math.round(((value / largest + 1) / 2) * (colourMap.length - 1))];
      if (colour) pixels.data.set([...colour, 255], 4 * unit);
    });
    const picture = new OffscreenCanvas(pixels.width, pixels.height);
    picture.getContext("2d", { willReadFrequently: true })?.putImageData(pixels, 0, 0);
    kept.set(key, picture);
  }
  return kept.get(key);
}

/** @param {Scene} scene */
function layerCount(scene) {
  return scene.contents.network.layers.length;
}
