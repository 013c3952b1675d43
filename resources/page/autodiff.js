// Reverse-mode differentiation, for the operations in rnnviz/model/cells/operations.py.
"use strict";
/* exported OPERATIONS, slice */

/** A matrix that remembers how it was made. A vector is one row, and a number is 1 × 1. */
class Value {
  /** @param {number} rows @param {number} columns @param {Float64Array} data */
  constructor(rows, columns, data = new Float64Array(rows * columns)) {
    this.rows = rows;
    this.columns = columns;
    this.data = data;
    /** @type {Float64Array | null} Weights and constants need none. */
    this.gradient = null;
    /** @type {(g: Float64Array) => void} Adds to its operands' gradients, given its own. */
    this.back = () => {};
  }

  /** Where an entry lies. A single row or column stands for as many as are needed.
   * @param {number} row @param {number} column */
  at(row, column) {
    return (this.rows > 1 ? row * this.columns : 0) + (this.columns > 1 ? column : 0);
  }

  /** Notes its way back on the tape, unless nothing that it was made from needs a gradient.
   * @param {Value[]} tape @param {Value[]} operands @param {(g: Float64Array) => void} back */
  madeFrom(tape, operands, back) {
    if (operands.some((operand) => operand.gradient)) {
      this.gradient = new Float64Array(this.data.length);
      this.back = back;
      tape.push(this);
    }
    return this;
  }
}

/** @typedef {(tape: Value[], ...operands: Value[]) => Value} Operation */
/** @typedef {(x: number, y: number) => number} OfTwo */

/** @param {(x: number) => number} f @param {(x: number) => number} slope @returns {Operation} */
function unary(f, slope) {
  return (tape, x) =>
    new Value(x.rows, x.columns, x.data.map(f)).madeFrom(tape, [x], (g) => {
      for (let i = 0; x.gradient && i < g.length; i++) {
        if (g[i] !== 0) x.gradient[i] += g[i] * slope(x.data[i]);
      }
    });
}

/** @param {OfTwo} f @param {OfTwo} slopeX @param {OfTwo} slopeY @returns {Operation} */
function binary(f, slopeX, slopeY) {
  return (tape, x, y) => {
    const result = new Value(Math.max(x.rows, y.rows), Math.max(x.columns, y.columns));
    /** @param {(n: number, i: number, j: number) => void} visit */
    const eachEntry = (visit) => {
      for (let row = 0, n = 0; row < result.rows; row++) {
        for (let column = 0; column < result.columns; column++, n++) {
          visit(n, x.at(row, column), y.at(row, column));
        }
      }
    };
    eachEntry((n, i, j) => (result.data[n] = f(x.data[i], y.data[j])));
    return result.madeFrom(tape, [x, y], (g) =>
      eachEntry((n, i, j) => {
        if (g[n] === 0) return;
        if (x.gradient) x.gradient[i] += g[n] * slopeX(x.data[i], y.data[j]);
        if (y.gradient) y.gradient[j] += g[n] * slopeY(x.data[i], y.data[j]);
      }),
    );
  };
}

/** A new shape for entries of x. `source` says which goes where, and -1 leaves a zero.
 * @param {Value[]} tape @param {Value} x @param {number} rows @param {number} columns
 * @param {(row: number, column: number) => number} source */
function rearranged(tape, x, rows, columns, source) {
  const result = new Value(rows, columns);
  const places = result.data.map((_, n) => source(Math.floor(n / columns), n % columns));
  places.forEach((i, n) => (result.data[n] = i < 0 ? 0 : x.data[i]));
  return result.madeFrom(tape, [x], (g) =>
    places.forEach((i, n) => {
      if (i >= 0 && x.gradient) x.gradient[i] += g[n];
    }),
  );
}

/** @param {Value[]} tape @param {Value} x @param {number} start @param {number} length */
function slice(tape, x, start, length) {
  if (length === x.columns) return x;
  return rearranged(tape, x, x.rows, length, (row, column) => x.at(row, start + column));
}

/** @type {Operation} */
function asColumn(tape, x) {
  return rearranged(tape, x, x.columns, 1, (row) => row);
}

/** @type {Operation} */
function join(tape, x, y) {
  const half = Math.max(x.columns, y.columns);
  const left = rearranged(tape, x, x.rows, 2 * half, (i, j) => (j < half ? x.at(i, j) : -1));
  const right = rearranged(tape, y, y.rows, 2 * half, (i, j) =>
    j < half ? -1 : y.at(i, j - half),
  );
  return add(tape, left, right);
}

/** A matrix times a vector. Nearly all of the page's arithmetic is here. @type {Operation} */
function times(tape, matrix, x) {
  const { rows, columns, data: M } = matrix;
  const vector = x.data;
  const result = new Value(1, rows);
  for (let i = 0; i < rows; i++) {
    let sum = 0;
    for (let j = 0; j < columns; j++) sum += M[i * columns + j] * vector[j];
    result.data[i] = sum;
  }
  return result.madeFrom(tape, [matrix, x], (g) => {
    const atVector = x.gradient;
    const atMatrix = matrix.gradient;
    for (let i = 0; i < rows; i++) {
      if (g[i] === 0) continue;
      for (let j = 0; atVector && j < columns; j++) atVector[j] += g[i] * M[i * columns + j];
      for (let j = 0; atMatrix && j < columns; j++) atMatrix[i * columns + j] += g[i] * vector[j];
    }
  });
}

/** Each row over its length, which is never quite zero. @type {Operation} */
function unit(tape, x) {
  const ones = new Value(1, x.columns, new Float64Array(x.columns).fill(1));
  const sums = asColumn(tape, times(tape, multiply(tape, x, x), ones));
  const lengths = OPERATIONS.sqrt(tape, add(tape, sums, constant(1e-12)));
  return OPERATIONS["/"](tape, x, lengths);
}

/** @param {number} number */
function constant(number) {
  return new Value(1, 1, Float64Array.of(number));
}

/** @param {number} x */
function sigmoid(x) {
  return 0.5 + 0.5 * Math.tanh(0.5 * x);
}

// prettier-ignore
const add = binary((x, y) => x + y, () => 1, () => 1);
// prettier-ignore
const multiply = binary((x, y) => x * y, (_, y) => y, (x) => x);

/** @type {Record<string, Operation>} */
// prettier-ignore
const OPERATIONS = {
  sigmoid: unary(sigmoid, (x) => sigmoid(x) * (1 - sigmoid(x))),
  tanh: unary(Math.tanh, (x) => 1 - Math.tanh(x) ** 2),
  relu: unary((x) => Math.max(x, 0), (x) => Number(x > 0)),
  softplus: unary((x) => Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x))), sigmoid),
  exp: unary(Math.exp, Math.exp),
  log: unary(Math.log, (x) => 1 / x),
  sqrt: unary(Math.sqrt, (x) => 0.5 / Math.sqrt(x)),
  abs: unary(Math.abs, Math.sign),
  sin: unary(Math.sin, Math.cos),
  cos: unary(Math.cos, (x) => -Math.sin(x)),
  negative: unary((x) => -x, () => -1),
  "+": add,
  "−": binary((x, y) => x - y, () => 1, () => -1),
  "⊙": multiply,
  "/": binary((x, y) => x / y, (_, y) => 1 / y, (x, y) => -x / y ** 2),
  "^": binary(Math.pow, (x, y) => y * x ** (y - 1), (x, y) => x ** y * Math.log(x)),
  "·": times,
  outer: (tape, x, y) => multiply(tape, asColumn(tape, x), y),
  first: (tape, x) => slice(tape, x, 0, x.columns / 2),
  second: (tape, x) => slice(tape, x, x.columns / 2, x.columns / 2),
  join,
  unit,
};
