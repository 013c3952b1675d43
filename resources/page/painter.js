// Drawing on a row's canvas: shapes, text, and the columns that all rows share.
"use strict";
/* exported Painter, shown, percent, figures */

const GUTTER = 62; // pixels, for the labels on the left
const VISIBLE = new Map([
  ["\n", "↵"],
  [" ", "␣"],
  ["\t", "⇥"],
  ["\u3000", "␣"],
]);

/** @typedef {object} Axis
 * @property {number} count - of columns
 * @property {number} column - the width of one
 * @property {number} scroll
 * @property {number} width - of each canvas
 */

/** @typedef {object} Lettering
 * @property {string} [colour]
 * @property {number} [size]
 * @property {CanvasTextAlign} [align]
 * @property {boolean} [bold]
 * @property {number} [room] - the width that it must fit into
 */

/** Colours go by their names in rnnviz/colours.py. */
class Painter {
  /** @param {HTMLCanvasElement} canvas @param {number} height @param {Axis} axis
   * @param {Record<string, string>} colours */
  constructor(canvas, height, axis, colours) {
    const width = Math.round(axis.width * devicePixelRatio);
    if (canvas.width !== width || canvas.height !== Math.round(height * devicePixelRatio)) {
      canvas.width = width;
      canvas.height = Math.round(height * devicePixelRatio);
      canvas.style.height = `${height}px`;
    }
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.pen.clearRect(0, 0, axis.width, height);
    this.pen.textBaseline = "middle";
    this.font = "";
    this.height = height;
    this.axis = axis;
    this.colours = colours;
  }

  /** Draws each column that is in sight, given its step and the x of its middle.
   * @param {(t: number, x: number) => void} draw */
  columns(draw) {
    const { count, column, scroll, width } = this.axis;
    this.pen.save();
    this.pen.beginPath();
    this.pen.rect(GUTTER, 0, width, this.height);
    this.pen.clip();
    const end = Math.min(count, Math.ceil((scroll + width - GUTTER) / column) + 1);
    for (let t = Math.max(0, Math.floor(scroll / column)); t < end; t++) {
      draw(t, GUTTER + (t + 0.5) * column - scroll);
    }
    this.pen.restore();
    this.font = "";
  }

  /** A rounded box about the vertical line at x.
   * @param {number} x @param {number} top @param {number} width @param {number} height
   * @param {{fill?: string, edge?: string, radius?: number, thickness?: number}} style */
  box(x, top, width, height, { fill, edge, radius = 0, thickness = 1 }) {
    this.pen.beginPath();
    this.pen.roundRect(x - width / 2, top, width, height, radius);
    if (fill) {
      this.pen.fillStyle = this.colours[fill];
      this.pen.fill();
    }
    if (edge) {
      this.pen.strokeStyle = this.colours[edge];
      this.pen.lineWidth = thickness;
      this.pen.stroke();
    }
  }

  /** @param {number} x @param {number} y @param {number} toX @param {number} toY
   * @param {string} colour */
  line(x, y, toX, toY, colour, thickness = 1, dash = 0) {
    this.pen.strokeStyle = this.colours[colour];
    this.pen.lineWidth = thickness;
    this.pen.setLineDash(dash ? [dash] : []);
    this.pen.beginPath();
    this.pen.moveTo(x, y);
    this.pen.lineTo(toX, toY);
    this.pen.stroke();
    this.pen.setLineDash([]);
  }

  /** A line across all the columns. @param {number} y @param {string} colour */
  rule(y, colour, dash = 0) {
    const right = Math.min(this.axis.width, GUTTER + this.axis.count * this.axis.column);
    this.line(GUTTER, Math.round(y) + 0.5, right, Math.round(y) + 0.5, colour, 1, dash);
  }

  /** It runs straight along or straight up or down.
   * @param {number} x @param {number} y @param {number} toX @param {number} toY
   * @param {string} colour */
  arrow(x, y, toX, toY, colour, thickness = 2) {
    const along = Math.sign(toX - x);
    const down = Math.sign(toY - y);
    const side = 2.2 + 0.7 * thickness;
    const neckX = toX - 6 * along;
    const neckY = toY - 6 * down;
    this.line(x, y, neckX, neckY, colour, thickness);
    this.pen.fillStyle = this.colours[colour];
    this.pen.beginPath();
    this.pen.moveTo(toX, toY);
    this.pen.lineTo(neckX + side * down, neckY + side * along);
    this.pen.lineTo(neckX - side * down, neckY - side * along);
    this.pen.fill();
  }

  /** @param {string} text @param {number} x @param {number} y @param {Lettering} lettering */
  text(text, x, y, { colour = "ink", size = 13, align = "center", bold = false, room } = {}) {
    const font = `${bold ? "bold " : ""}${size}px system-ui, sans-serif`;
    if (font !== this.font) this.pen.font = this.font = font;
    this.pen.fillStyle = this.colours[colour];
    this.pen.textAlign = align;
    // A long token is narrowed a little, and then cut short.
    const characters = [...text].slice(0, 30);
    while (room && characters.length > 2 && this.pen.measureText(text).width > 1.3 * room) {
      characters.pop();
      text = `${characters.join("")}…`;
    }
    this.pen.fillText(text, x, y, room);
  }

  /** A label in the gutter. A symbol may follow it, with the subscript t.
   * @param {string} text @param {number} y */
  label(text, y, symbol = "") {
    const right = GUTTER - (symbol ? 11 : 7);
    /** @type {Lettering} */
    const style = { colour: "muted", size: 11, align: "right", room: right };
    this.text(`${text} ${symbol}`.trim(), right, y, style);
    if (symbol) this.text("t", right + 4, y + 3, { ...style, size: 9 });
  }

  /** Stretches a picture over a box, with crisp edges.
   * @param {CanvasImageSource} picture @param {number} x @param {number} top
   * @param {number} width @param {number} height */
  picture(picture, x, top, width, height) {
    this.pen.imageSmoothingEnabled = false;
    this.pen.drawImage(picture, x - width / 2, top, width, height);
  }
}

/** A token with its blank or invisible characters made visible. @param {string} token */
function shown(token) {
  if (!/^[\p{C}\p{Z}]$/u.test(token)) return token;
  const code = token.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
  return VISIBLE.get(token) ?? `U+${code}`;
}

/** It never rounds to impossible or to certain. @param {number} share @param {number} decimals */
function percent(share, decimals) {
  const step = 10 ** -decimals;
  if (100 * share < step / 2) return `<${step.toFixed(decimals)}%`;
  if (100 * share >= 100 - step / 2) return `>${(100 - step).toFixed(decimals)}%`;
  return `${(100 * share).toFixed(decimals)}%`;
}

/** To that many significant figures. @param {number} value @param {number} digits */
function figures(value, digits) {
  const size = Math.abs(value);
  if (size === Infinity || Number.isNaN(value)) return "∞";
  const plain = size === 0 || (size >= 0.001 && size < 1e5);
  const text = plain ? String(Number(value.toPrecision(digits))) : value.toExponential(digits - 1);
  return text.replaceAll("-", "−").replace("+", "");
}
