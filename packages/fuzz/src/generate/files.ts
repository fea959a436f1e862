/**
 * A generated program is one text, which runs as it stands and can also be read as several files. A line `//file` then
 * starts another file, and a line that starts with `//+` is code. The oracle reads it whole, so faults of linking show.
 */
import type { Source } from '@muster/core-ir';
import type { Random } from './random.js';
import { I32 } from './types.js';

const NEXT_FILE = '//file';
const WHEN_SPLIT = '//+';

export interface Definition {
  readonly name: string;
  /** The signature and the convention. */
  readonly head: string;
  readonly attributes: readonly string[];
  /** From the entry block's label on. */
  readonly lines: readonly string[];
}

export function splitIntoFiles({ name, contents }: Source): Source[] {
  const parts = Buffer.from(contents).toString().split(`\n${NEXT_FILE}\n`);
  if (parts.length === 1) return [{ name, contents }];
  return parts.map((part, index) => ({
    name: `${index}-${name}`,
    contents: part.replaceAll(WHEN_SPLIT, ''),
  }));
}

function uses({ lines }: Definition, { name }: Definition): boolean {
  return lines.some((line) => `${line} `.includes(`${name} `));
}

/** What a file says of a function that another defines: a declaration, a weak stand-in, or a private namesake. */
function mention(
  random: Random,
  { name, head, lines }: Definition,
  isUsed: boolean,
  isLater: boolean,
): string[] {
  if (!isUsed)
    return random.oneIn(3) ? [`.funcdef ${name} <() -> (${I32})> INTERNAL USED { %entry(): RET 7 }`] : [];
  if (isLater && random.oneIn(3)) return [`.funcdef ${name} ${head} WEAK { ${lines[0].trim()} UNREACHABLE }`];
  return isLater || random.oneIn(2) ? [`.funcdecl ${name} ${head}`] : [];
}

/** Deals functions out to files. `each` goes at the top of every one, `first` into the first and `last` into the last. */
export function inFiles(
  random: Random,
  count: number,
  definitions: readonly Definition[],
  { first, each, last }: Record<'first' | 'each' | 'last', readonly string[]>,
): string {
  const homes = definitions.map(() => random.below(count));
  const isUsedIn = (file: number, callee: Definition): boolean =>
    definitions.some((caller, index) => homes[index] === file && uses(caller, callee)) ||
    (file === count - 1 && last.some((text) => text.includes(`${callee.name} `)));
  const files = Array.from({ length: count }, (_, file) => file);
  const textIn = (file: number, definition: Definition, home: number): string[] => {
    if (home !== file)
      return mention(random, definition, isUsedIn(file, definition), home > file).map(
        (line) => WHEN_SPLIT + line,
      );
    const { name, head, attributes, lines } = definition;
    const isShared = files.some((other) => other !== file && isUsedIn(other, definition));
    return [
      ['.funcdef', name, head, ...(isShared ? [] : ['INTERNAL']), ...attributes, '{'].join(' '),
      ...lines,
      '}',
    ];
  };
  const shared = count === 1 ? first : first.map((text) => text.replaceAll(' INTERNAL', ''));
  const lines = files.flatMap((file) => [
    ...(file === 0 ? [...each, ...shared] : [NEXT_FILE, ...each.map((line) => WHEN_SPLIT + line)]),
    ...definitions.flatMap((definition, index) => textIn(file, definition, homes[index])),
  ]);
  return `${[...lines, ...last].join('\n')}\n`;
}
