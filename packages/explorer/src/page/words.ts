import type { Line } from '../model.js';

export interface Word {
  readonly text: string;
  /** Its class in the style sheet. */
  readonly kind: string;
}

/** The first that matches is a word's kind. */
const KINDS: Readonly<Record<string, RegExp>> = {
  comment: /\/\/.*/,
  value: /%(?:"[^"]*"|[\w.-]+)/,
  symbol: /@(?:"[^"]*"|[\w.-]+)/,
  type: /\b(?:int|packed)<\d+>|\b(?:float|double|void|struct|hybrid|array|vector|\w*ref|\w*ptr|tagref64)\b/,
  number: /[$#]?-?\d[\w.]*/,
  opcode: /[A-Z][A-Z\d_]+\b/,
  name: /[\w.]+/,
  other: /\s+|./,
};

const KIND_NAMES = Object.keys(KINDS);
const WORD = new RegExp(
  Object.values(KINDS)
    .map(({ source }) => `(${source})`)
    .join('|'),
  'gsu',
);

export function wordsIn(text: string): Word[] {
  return [...text.matchAll(WORD)].map(([word, ...groups]) => ({
    text: word,
    kind: KIND_NAMES[groups.indexOf(word)],
  }));
}

export function canHighlight({ kind }: Word): boolean {
  return kind !== 'other' && kind !== 'comment';
}

/** The words of a line and of its note that can be highlighted. */
function namesIn({ text, note = '' }: Line): string[] {
  return [...wordsIn(text), ...wordsIn(note)].filter(canHighlight).map((word) => word.text);
}

export function mentions(line: Line, word: string): boolean {
  return (line.text.includes(word) || line.note?.includes(word) === true) && namesIn(line).includes(word);
}
