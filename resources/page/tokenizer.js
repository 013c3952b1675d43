// Text to tokens, by the rules in rnnviz/text/tokens. Tests hold the two equal.
"use strict";
/* exported Tokenizer */

const BOUNDARY = "<s>";
const LINE_BREAK = "↲";

// What Python means by \s, [^\W_] and \d.
const SPACES = String.raw`\p{White_Space}\x1c-\x1f`;
const SPACE = `[${SPACES}]`;
const INLINE_SPACE = `(?:(?!\\n)${SPACE})`;
const LETTER = String.raw`[\p{L}\p{N}]`;
const DIGIT = String.raw`\p{Nd}`;

const MARK = String.raw`[\p{M}\u{1f3fb}-\u{1f3ff}\u{e0020}-\u{e01ef}\u200c]`;
const HAN_RUN = /([\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\u{20000}-\u{323af}]+)/u;
const KANA_RUN = pattern`[\u3041-\u309f][\u3041-\u309fー]*|[\u30a1-\u30fa\u30fc-\u30ff\uff66-\uff9f]+`;
const UNSPACED = /[\u2e80-\u312f\u3400-\u9fff\uf900-\ufaff\uff00-\uff9f\u{20000}-\u{323af}]/u;
const SPACE_RUN = pattern`${SPACE}+`;
const AT_START = pattern`^${SPACE}+`;
const AT_END = pattern`(?<!${SPACE})${SPACE}+$`;
const RECORD_GAP = pattern`(?<!${INLINE_SPACE})(?:${INLINE_SPACE}*\n)+`;
const COLOUR_CODE = pattern`\x1b\[[0-9;]{0,24}m`;

class Tokenizer {
  /** @param {TokenizerDescription} rules @param {VocabularyDescription} vocabulary */
  constructor(rules, vocabulary) {
    this.rules = rules;
    this.vocabulary = vocabulary;
    this.ids = new Map(vocabulary.tokens.map((token, id) => [token, id]));
    this.longest = vocabulary.tokens.reduce((most, token) => Math.max(most, token.length), 1);
    this.boundary = rules.kind === "char" ? "\n" : BOUNDARY;

    const ends = escaped(rules.terminators);
    const odd = `[${escaped(Object.keys(rules.typography).join(""))}]`;
    const short = inEitherCase(rules.abbreviation);
    this.typographic = rules.curly
      ? pattern`(?![“”‘’])${odd}|(?<=[a-zA-Z])’(?=[a-zA-Z])`
      : pattern`${odd}`;
    this.sentenceEnd = pattern`\n(?:${INLINE_SPACE}*\n|\u3000)${SPACE}*
      |[${ends}]+['"_*${escaped(rules.closers)}]*`;
    this.shortened = pattern`(?<!${LETTER})(?<!(?:${LETTER}|_)')(?:${short}|[A-HJ-Z])$`;
    this.token = pattern`<unk>|${BOUNDARY}
      |(?:${short})\.(?!\.)
      |${LETTER}+(?:(?:${MARK}|\u200d|['_](?=${LETTER})|(?<=${DIGIT})[.,](?=${DIGIT}))${LETTER}*)*
      |\.{2,}|-{2,}|—+|_+
      |[\u{1f1e6}-\u{1f1ff}]{2}
      |[^${SPACES}](?:${MARK}|\u200d[^\p{L}\p{N}\x00-\xff${SPACES}])*`;
  }

  /** -1 for an unknown token, if the model has no id for those. @param {string} token */
  idOf(token) {
    return this.ids.get(token) ?? this.vocabulary.unknown;
  }

  /** @param {string} text */
  split(text) {
    const { tokens, boundary } = this.vocabulary;
    // A model from elsewhere may have a boundary token of its own.
    const own = this.ids.has(this.boundary) ? this.boundary : tokens[boundary];
    return this.cut(canonical(text)).map((token) => (token === this.boundary ? own : token));
  }

  /** With boundaries between sentences or lines, but none added at the ends.
   * @param {string} typed */
  cut(typed) {
    const { kind, records } = this.rules;
    const inner = kind === "char" ? LINE_BREAK : ` ${LINE_BREAK} `;
    const text = records
      ? typed.replace(RECORD_GAP, (gap) => (count(gap, "\n") > 1 ? "\n" : inner))
      : typed;
    if (kind === "char") return [...text];

    const all = kind === "word" ? this.words(text) : atSpaces(linesMarked(text));
    const tokens = all.filter((token, i) => token !== BOUNDARY || all[i - 1] !== BOUNDARY);
    const plain = kind === "word" ? this.plainTypography(this.cased(typed)) : typed;
    if (tokens[0] === BOUNDARY && !plain.replace(AT_START, "").startsWith(BOUNDARY)) tokens.shift();
    if (tokens.at(-1) === BOUNDARY && !plain.replace(AT_END, "").endsWith(BOUNDARY)) tokens.pop();
    return tokens;
  }

  /** @param {string} typed @returns {string[]} */
  words(typed) {
    let text = this.plainTypography(typed);
    const unspaced = /[\u3000-\u{10ffff}]/u.test(text);
    if (this.rules.records) text = linesMarked(text);
    else if (this.rules.lines) text = this.sentencesMarked(text.replaceAll("\n", "\n\n"));
    else text = this.sentencesMarked(unspaced ? unwrapped(text) : text);
    return this.cased(text)
      .split(HAN_RUN)
      .flatMap((part, i) =>
        i % 2
          ? this.longestMatches(part)
          : (part.replace(KANA_RUN, " $& ").match(this.token) ?? []),
      );
  }

  /** Python cuts Chinese with a large dictionary. A page has only the vocabulary.
   * @param {string} run */
  longestMatches(run) {
    const characters = [...run];
    const words = [];
    while (characters.length) {
      let length = Math.min(this.longest, characters.length);
      while (length > 1 && !this.ids.has(characters.slice(0, length).join(""))) length--;
      words.push(characters.splice(0, length).join(""));
    }
    return words;
  }

  /** @param {string} text */
  sentencesMarked(text) {
    const sentences = [];
    let start = 0;
    let counted = 0;
    let quotes = 0;
    for (const { 0: marks, index } of text.matchAll(this.sentenceEnd)) {
      let end = index + marks.length;
      quotes += count(text.slice(counted, end), '"');
      counted = end;
      if (marks[0] === "\n") {
        quotes = 0;
      } else if (this.rules.wideTerminators.includes(marks[0])) {
        if (quotes % 2 && marks.endsWith('"')) end--; // this quote opens the next sentence
      } else if (!this.endsSentence(text.slice(0, index), marks, text.slice(end))) {
        continue;
      }
      sentences.push(text.slice(start, end));
      start = end;
    }
    return [...sentences, text.slice(start)].join(` ${BOUNDARY} `);
  }

  /** @param {string} before @param {string} marks @param {string} after */
  endsSentence(before, marks, after) {
    const following = after.replace(AT_START, "");
    if (after && following === after) return UNSPACED.test(firstOf(after));
    if (marks === ".") return before.slice(-12).search(this.shortened) < 0;
    const closed = marks[0] !== "." && !this.rules.terminators.includes(lastOf(marks));
    // "Stop!" she said... and the sentence goes on.
    return !((marks.startsWith("..") || closed) && /^\p{Lowercase}/u.test(following));
  }

  /** @param {string} text */
  plainTypography(text) {
    return text.replace(COLOUR_CODE, "").replace(this.typographic, (c) => this.rules.typography[c]);
  }

  /** @param {string} text */
  cased(text) {
    return this.rules.keep_case ? text : text.toLowerCase();
  }
}

/** A regular expression that may be written over several lines.
 * @param {TemplateStringsArray} strings @param {string[]} parts */
function pattern(strings, ...parts) {
  return new RegExp(String.raw(strings, ...parts).replace(/\n */g, ""), "gu");
}

/** Not every browser has (?i:…) yet. @param {string} source */
function inEitherCase(source) {
  return source.replace(
    /\[([a-z]+)\]|[a-z]/g,
    (letter, letters = letter) => `[${letters}${letters.toUpperCase()}]`,
  );
}

/** For use between square brackets. @param {string} characters */
function escaped(characters) {
  return [...characters].map((c) => `\\u{${c.codePointAt(0)?.toString(16)}}`).join("");
}

/** @param {string} text */
function canonical(text) {
  const lines = text.replace(/\r\n?/g, "\n").replaceAll("\ufeff", "");
  return lines.replace(/\p{Surrogate}/gu, "\ufffd").normalize("NFC");
}

/** Rejoins lines that were wrapped inside a Chinese or Japanese sentence. @param {string} text */
function unwrapped(text) {
  const lines = text.split("\n");
  return lines.reduce((joined, line, i) => {
    const left = lines[i - 1].replace(AT_END, "");
    const right = line.replace(AT_START, "");
    const wrapped = left && right && line[0] !== "\u3000";
    if (wrapped && UNSPACED.test(lastOf(left) + firstOf(right))) {
      return joined.replace(AT_END, "") + right;
    }
    return `${joined}\n${line}`;
  });
}

/** @param {string} text */
function linesMarked(text) {
  return text.replaceAll("\n", ` ${BOUNDARY} `);
}

/** @param {string} text */
function atSpaces(text) {
  return text.split(SPACE_RUN).filter(Boolean);
}

/** @param {string} text @param {string} character */
function count(text, character) {
  return text.split(character).length - 1;
}

/** A character may take up two places in a string. @param {string} text */
function firstOf(text) {
  return [...text.slice(0, 2)][0] ?? "";
}

/** @param {string} text */
function lastOf(text) {
  return [...text.slice(-2)].at(-1) ?? "";
}
