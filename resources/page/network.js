// The network. It knows no cell: each step works out the equations that came with the page.
"use strict";
/* exported Network */

/** @typedef {Record<string, Value>} Named */

/** @typedef {object} Step
 * @property {number} input - the token's id
 * @property {Named[]} states - for each layer, s and whatever else the cell keeps
 * @property {Float64Array} logProbabilities - of each token coming next
 * @property {number} guess - the id of the likeliest
 * @property {Value[]} tape - all that its layers computed, in order
 */

/** @typedef {object} Norms - of one loss's gradient in one layer, at each step k
 * @property {number[]} s
 * @property {number[]} rest - the other parts of the state, taken together
 */

class Network {
  /** @param {NetworkDescription} description @param {string} encoded - the weights */
  constructor(description, encoded) {
    const characters = atob(encoded);
    const bytes = new Uint8Array(characters.length);
    for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
    const weights = new Float64Array(new Float32Array(bytes.buffer));
    /** @param {Place} place */
    const array = ([start, rows, columns]) =>
      new Value(rows, columns, weights.subarray(start, start + rows * columns));

    this.cell = description.cell;
    this.hidden = description.hidden;
    this.tokenRows = array(description.tokenRows);
    this.layers = description.layers.map((places) => mapValues(places, array));
    this.output = mapValues(description.output, array);
    this.zeros = mapValues(this.cell.state, ([rows, columns]) => new Value(rows, columns));
    /** @type {Step[]} Those of the latest text. */
    this.steps = [];
  }

  /** A step for each input. Those that the previous text began with are not worked out again.
   * @param {number[]} inputs */
  read(inputs) {
    const changed = this.steps.findIndex((step, t) => step.input !== inputs[t]);
    const steps = changed < 0 ? [...this.steps] : this.steps.slice(0, changed);
    for (const input of inputs.slice(steps.length)) steps.push(this.step(input, steps.at(-1)));
    this.steps = steps;
    return steps;
  }

  /** @param {number} input @param {Step | undefined} previous @returns {Step} */
  step(input, previous) {
    const width = this.tokenRows.columns;
    let x = new Value(1, width, this.tokenRows.data.slice(input * width, (input + 1) * width));
    x.gradient = new Float64Array(width); // so that all that follows from it has one too
    const tape = [x];
    const states = this.layers.map((weights, layer) => {
      const state = this.cellStep(tape, weights, x, previous?.states[layer] ?? this.zeros);
      x = state.s;
      return state;
    });
    const z = this.logits([], x);
    const guess = z.data.reduce((best, value, id) => (value > z.data[best] ? id : best), 0);
    const sum = z.data.reduce((total, value) => total + Math.exp(value - z.data[guess]), 0);
    const logSum = z.data[guess] + Math.log(sum);
    return { input, states, logProbabilities: z.data.map((value) => value - logSum), guess, tape };
  }

  /** z = V s + b_o. @param {Value[]} tape @param {Value} s */
  logits(tape, s) {
    return biased(tape, times(tape, this.output.V, s), this.output.b_o);
  }

  /** @param {Value[]} tape @param {Named} weights @param {Value} x @param {Named} before */
  cellStep(tape, weights, x, before) {
    const known = new Map([
      ...Object.entries(mapValues(this.cell.constants, constant)),
      ...Object.entries(weights),
      ...Object.entries(this.blocks(tape, weights, x, before.s)),
    ]);
    for (const part in before) known.set(`${part}_before`, before[part]);
    for (const symbol in this.cell.equations) known.delete(symbol); // a signal may be called U

    /** @param {Expression} expression @returns {Value} */
    const value = (expression) => {
      if (typeof expression === "number") return constant(expression);
      if (typeof expression === "string") {
        const found = known.get(expression) ?? value(this.cell.equations[expression]);
        known.set(expression, found);
        return found;
      }
      const [operation, ...operands] = expression;
      return OPERATIONS[operation](tape, ...operands.map(value));
    };
    const state = mapValues(this.zeros, (_, part) => value(part));
    // The gradient at s is what arrives from outside the cell, so s leaves it as a copy.
    state.s = add(tape, this.zeros.s, state.s);
    return state;
  }

  /** a = U x + W s + b_s, by the names of its blocks.
   * @param {Value[]} tape @param {Named} weights @param {Value} x @param {Value} s */
  blocks(tape, { U, W, b_s, b_n }, x, s) {
    const H = this.hidden;
    const Ux = biased(tape, U ? times(tape, U, x) : x, b_s);
    const Ws = W && times(tape, W, s);
    /** @type {Named} */
    const blocks = {};
    this.cell.inputs.forEach((name, index) => {
      blocks[name] = slice(tape, Ux, index * H, H);
      if (!Ws) return;
      const recalled = slice(tape, Ws, index * H, H);
      if (this.cell.apart && index === this.cell.inputs.length - 1) {
        blocks.a_recalled = biased(tape, recalled, b_n);
      } else {
        blocks[name] = add(tape, blocks[name], recalled);
      }
    });
    return blocks;
  }

  /** ‖∂E_t/∂s_k‖ for each layer and each k up to t, in the latest text.
   * @param {number} t @param {number} target - the id of the token that came next
   * @returns {Norms[]} */
  gradientNorms(t, target) {
    const steps = this.steps.slice(0, t + 1);
    const tape = steps.flatMap((step) => step.tape);
    for (const value of tape) value.gradient?.fill(0);
    // At z the gradient is ô − y.
    const error = steps[t].logProbabilities.map((log, id) => Math.exp(log) - Number(id === target));
    this.logits(tape, steps[t].states[this.layers.length - 1].s).gradient?.set(error);
    for (const value of tape.reverse()) {
      if (value.gradient) value.back(value.gradient);
    }
    const rest = Object.keys(this.zeros).slice(1);
    return this.layers.map((_, layer) => {
      /** @param {string[]} parts */
      const norms = (parts) =>
        steps.map(({ states }) => Math.hypot(...parts.map((p) => norm(states[layer][p].gradient))));
      return { s: norms(["s"]), rest: norms(rest) };
    });
  }
}

/** @param {Value[]} tape @param {Value} x @param {Value | undefined} bias */
function biased(tape, x, bias) {
  return bias ? add(tape, x, bias) : x;
}

/** It scales first, as the square of a vanishing gradient would round to zero.
 * @param {Float64Array | null} vector */
function norm(vector) {
  const largest = vector?.reduce((most, x) => Math.max(most, Math.abs(x)), 0) ?? 0;
  if (!vector || largest === 0) return 0;
  return largest * Math.sqrt(vector.reduce((sum, x) => sum + (x / largest) ** 2, 0));
}

/** @template From, To
 * @param {Record<string, From>} record @param {(value: From, key: string) => To} change */
function mapValues(record, change) {
  return Object.fromEntries(Object.entries(record).map(([key, v]) => [key, change(v, key)]));
}
