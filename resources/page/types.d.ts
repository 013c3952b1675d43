// What rnnviz/storage/page/contents.py puts into a page. Only the type checker reads this file.

/** Where an array starts among the weights, and its rows and columns. */
type Place = [start: number, rows: number, columns: number];

/** A symbol, a number, or an operation and its operands. */
type Expression = string | number | [string, ...Expression[]];

interface CellDescription {
  inputs: string[]; // the blocks of a, from the top
  apart: boolean; // whether the last block of W s is a_recalled
  state: Record<string, [rows: number, columns: number]>; // s comes first
  equations: Record<string, Expression>;
  constants: Record<string, number>;
  largest: number | null; // the largest size of an entry of s, if there is one
}

interface NetworkDescription {
  cell: CellDescription;
  hidden: number;
  tokenRows: Place; // each token's vector, or its column of U if the input is one-hot
  layers: Record<string, Place>[]; // whichever it has of U, W, b_s, b_n and the cell's own
  output: Record<string, Place>; // V, and any b_o
}

interface TokenizerDescription {
  kind: "word" | "char" | "whitespace";
  keep_case: boolean;
  lines: boolean;
  records: boolean;
  curly: boolean;
  typography: Record<string, string>;
  terminators: string;
  wideTerminators: string;
  closers: string;
  abbreviation: string;
  leansLeft: string;
  leansRight: string;
}

/** An id is -1 if the vocabulary has no such token. */
interface VocabularyDescription {
  tokens: string[];
  unknown: number;
  boundary: number;
  end: number;
}

interface Moment {
  update: number;
  reach: number; // how many steps back training follows a gradient
  weights: string; // 32-bit floats, in base 64
}

interface Contents {
  network: NetworkDescription;
  tokenizer: TokenizerDescription;
  vocabulary: VocabularyDescription;
  moments: Moment[];
  lastOnly: boolean; // whether only the last step has a loss
  questionMark: string; // if there is one, only every second token after it has a loss
  mostTokens: number;
  prefix: string | null; // if null, the model writes one
  language: string;
  words: Record<string, Record<string, string>>; // by language, and then by name
  colours: Record<"light" | "dark", Record<string, string>>;
  colourMaps: Record<"light" | "dark", number[][]>;
}
