/**
 * Shrinks a text for as long as a test holds. It is Zeller's delta debugging: each kind of edit is tried on long
 * runs of its places, and then on ever shorter ones, until no edit helps. Most edits know the text form of the IR, and
 * keep it valid where deleting lines would not. On other languages they just find no places.
 */

/** Gives the text after the edit has been made at some of its places, which are numbered from 0. */
interface Edit {
  count(text: string): number;
  apply(text: string, isChosen: (place: number) => boolean): string;
}

function replacing(pattern: RegExp, replace: (groups: string[]) => string): Edit {
  return {
    count: (text) => [...text.matchAll(pattern)].length,
    apply(text, isChosen) {
      let place = 0;
      return text.replace(pattern, (whole, ...groups) => (isChosen(place++) ? replace(groups) : whole));
    },
  };
}

const FUNCTION = /^(?:\.funcdef|define)\b.*?^\}\n?/gms;
const DEFINITION = /^[ \t]*(%[\w.-]+) = .*\n/gm;

/** Deletes instructions, and puts a literal wherever their functions used the results. */
function substituting(literal: string): Edit {
  const deletion = replacing(DEFINITION, ([name]) => `\0${name}\n`);
  const substitute = (body: string): string => {
    const deleted = new Set([...body.matchAll(/\0(.*)\n/g)].map(([, name]) => name));
    return body.replace(/\0.*\n/g, '').replace(/%[\w.-]+/g, (name) => (deleted.has(name) ? literal : name));
  };
  return {
    count: deletion.count,
    apply: (text, isChosen) =>
      deletion
        .apply(text, isChosen)
        .replace(FUNCTION, substitute)
        .replace(/\0.*\n/g, ''),
  };
}

const DESTINATION = String.raw`%[\w.-]+\([^()]*\)`;
const BRANCH = new RegExp(`BRANCH2 \\S+ (${DESTINATION}) (${DESTINATION})`, 'g');
const BLOCK = /^[ \t]*%[\w.-]+ ?\(.*:\n(?:(?![ \t]*%[\w.-]+ ?\(|\}).*\n)*/gm;

const EDITS: readonly Edit[] = [
  replacing(FUNCTION, () => ''),
  replacing(BRANCH, ([, otherwise]) => `BRANCH ${otherwise}`),
  replacing(BRANCH, ([first]) => `BRANCH ${first}`),
  replacing(
    new RegExp(`SWITCH <.*> \\S+ (${DESTINATION}) \\{.*\\}`, 'g'),
    ([otherwise]) => `BRANCH ${otherwise}`,
  ),
  replacing(BLOCK, () => ''),
  replacing(/^[ \t]*(?:STORE|FENCE|COMMINST|CALL|store|call) .*\n/gm, () => ''),
  substituting('1'),
  replacing(/^.*\n/gm, () => ''),
  replacing(/^[ \t]*BRANCH (%[\w.-]+)\(\)\n[ \t]*\1\(\):\n/gm, () => ''),
  replacing(/"[^"\n]{16,}"/g, () => '""'),
];

function applyWhereItHolds(edit: Edit, original: string, holds: (text: string) => boolean): string {
  let text = original;
  for (let length = edit.count(text); length >= 1; length = length > 1 ? Math.ceil(length / 2) : 0) {
    // From the end, so that uses go before their definitions.
    for (let end = edit.count(text); end > 0; end -= length) {
      const candidate = edit.apply(text, (place) => place < end && place >= end - length);
      if (candidate !== text && holds(candidate)) text = candidate;
    }
  }
  return text;
}

/** Shrinks a text while `holds` is true of it, as it must be at first. `onProgress` gets each smaller text. */
export function reduce(
  original: string,
  holds: (text: string) => boolean,
  onProgress?: (text: string) => void,
): string {
  let text = `${original.replace(/\r\n/g, '\n').trimEnd()}\n`;
  if (!holds(text)) return original;
  for (let before = Number.POSITIVE_INFINITY; text.length < before; ) {
    before = text.length;
    for (const edit of EDITS) {
      text = applyWhereItHolds(edit, text, holds);
      onProgress?.(text);
    }
  }
  return text;
}
