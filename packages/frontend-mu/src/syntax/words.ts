import type { Position, SourceFile } from '@muster/core-ir';
import { Mistake } from './mistake.js';
import type { Word } from './tree.js';

/** One character for each byte, so that an index is an offset in the file. */
export interface Line {
  readonly text: string;
  readonly position: Position;
  readonly number: number;
}

const BYTE_ORDER_MARK = /^\xef\xbb\xbf/;
/** A parenthesis, a word, or what opens a string or a comment. Commas are white space. */
const WORD_START = /[()"#]|[^ \t\r,()"#]+/g;
const STRING_STOP = /["\\]/g;
const METADATA = /\/[^ \t\r,()"#]*/y;
const ESCAPES: Readonly<Record<string, string>> = { n: '\n', t: '\t', '"': '"', '\\': '\\' };

export function linesOf({ bytes, base }: SourceFile): Line[] {
  const whole = Buffer.from(bytes).toString('latin1').replace(BYTE_ORDER_MARK, '   ');
  let next = base;
  return whole.split('\n').map((text, index) => {
    const position = next;
    next += text.length + 1;
    return { text, position, number: index + 1 };
  });
}

function decoded(text: string): string {
  return /[\x80-\xff]/.test(text) ? Buffer.from(text, 'latin1').toString() : text;
}

function matchFrom(pattern: RegExp, text: string, start: number): RegExpExecArray | null {
  pattern.lastIndex = start;
  return pattern.exec(text);
}

/** The contents of the string that opens at `start`, and the offset after its closing quote. */
function readString({ text, position }: Line, start: number): { bytes: Uint8Array; end: number } {
  let contents = '';
  for (let next = start + 1; ; ) {
    const stop = matchFrom(STRING_STOP, text, next);
    if (!stop) throw new Mistake({ position: position + start }, 'this string does not end on its line');
    contents += text.slice(next, stop.index);
    if (stop[0] === '"') return { bytes: Buffer.from(contents, 'latin1'), end: stop.index + 1 };
    const escaped = ESCAPES[text[stop.index + 1]];
    if (escaped === undefined)
      throw new Mistake({ position: position + stop.index }, 'unknown escape', 'use \\n, \\t, \\" or \\\\');
    contents += escaped;
    next = stop.index + 2;
  }
}

export function wordsOf(line: Line): Word[] {
  const words: Word[] = [];
  for (let next = 0; ; ) {
    const match = matchFrom(WORD_START, line.text, next);
    if (!match || match[0] === '#') return words;
    const place = { position: line.position + match.index, line: line.number };
    if (match[0] === '"') {
      const { bytes, end } = readString(line, match.index);
      words.push({ text: decoded(line.text.slice(match.index, end)), metadata: undefined, bytes, ...place });
      next = end + (matchFrom(METADATA, line.text, end)?.[0].length ?? 0);
      continue;
    }
    next = match.index + match[0].length;
    const hasColon = match[0].length > 1 && match[0].endsWith(':');
    const [text, metadata] = decoded(hasColon ? match[0].slice(0, -1) : match[0]).split('/');
    words.push({ text, metadata, bytes: undefined, ...place });
    if (hasColon)
      words.push({
        ...place,
        text: ':',
        metadata: undefined,
        bytes: undefined,
        position: line.position + next - 1,
      });
  }
}

export function isNumber({ text }: Word): boolean {
  return /^-?\d/.test(text);
}

/** As a signed 32-bit number. */
export function numberOf(word: Word): number {
  const [, sign, prefix, digits] = /^(-?)(0x)?([\da-f]+)$/i.exec(word.text) ?? [];
  if (!digits) throw new Mistake(word, `${word.text} is not a hexadecimal number`);
  if (!prefix && digits.length > 1) {
    const decimal = /^\d+$/.test(digits)
      ? `, or ${sign}0x${Number(digits).toString(16)} for the decimal`
      : '';
    throw new Mistake(
      word,
      'numbers are hexadecimal, and need 0x after 9',
      `write ${sign}0x${digits}${decimal}`,
    );
  }
  const size = Number.parseInt(digits, 16);
  if (size > (sign ? 2 ** 31 : 2 ** 32 - 1)) throw new Mistake(word, `${word.text} does not fit in 32 bits`);
  return (sign ? -size : size) | 0;
}

/** The library's own functions and primitives start with `%`. */
export function isPrivate(name: string): boolean {
  return name.startsWith('%');
}
