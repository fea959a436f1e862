import { hasTools } from '@muster/testkit/internal';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { build, file, linkAndRun, llvmOf, PLATFORMS, TOOLS } from './toolchain.js';

/** A scalar's name, or a struct's fields. */
type CType = string | string[];
interface Signature {
  result: CType;
  named: CType[];
  unnamed: CType[];
}

const promoted = fc.constantFrom('int', 'unsigned', 'long long', 'double');
const scalar = fc.oneof(
  promoted,
  fc.constantFrom('signed char', 'unsigned char', 'short', 'unsigned short', 'float'),
);
const struct = fc.oneof(
  fc.array(scalar, { minLength: 1, maxLength: 5 }),
  fc
    .tuple(scalar, fc.constantFrom(1, 2, 3, 4, 5, 23))
    .map(([field, count]) => new Array<string>(count).fill(field)),
);
const anyType = fc.oneof(scalar, scalar, struct);
const signature = fc.record({
  result: anyType,
  named: fc.array(anyType, { minLength: 1, maxLength: 14, size: 'max' }),
  unnamed: fc.oneof(fc.constant([]), fc.array(fc.oneof(promoted, struct), { maxLength: 10 })),
});
const SIGNATURES: Signature[] = fc.sample(fc.noBias(signature), { seed: 3, numRuns: 60 });

const nameOf = (type: CType) =>
  typeof type === 'string' ? type : `struct ${type.join('_').replaceAll(' ', '')}_`;
const scalarOf = (type: string, seed: number) =>
  `(${type})${/float|double/.test(type) ? `${seed}.25` : `(${seed} * -0x1234567891LL)`}`;

function literalOf(type: CType, seed: number) {
  if (typeof type === 'string') return scalarOf(type, seed);
  return `(${nameOf(type)}){${type.map((field, index) => scalarOf(field, 100 * seed + index))}}`;
}

function checkOf(type: CType, value: string, seed: number, where: string) {
  const differs =
    typeof type === 'string'
      ? [`${value} != ${scalarOf(type, seed)}`]
      : type.map((field, index) => `${value}.f${index} != ${scalarOf(field, 100 * seed + index)}`);
  return `if (${differs.join(' || ')}) puts("wrong: ${where}");`;
}

function prototypeOf({ result, named, unnamed }: Signature, name: string) {
  const params = [
    ...named.map((type, index) => `${nameOf(type)} a${index}`),
    ...(unnamed.length > 0 ? ['...'] : []),
  ];
  return `${nameOf(result)} ${name}(${params})`;
}

function calleeOf(each: Signature, name: string) {
  const { result, named, unnamed } = each;
  const fetches = unnamed.map(
    (type, index) => `${nameOf(type)} a${named.length + index} = va_arg(list, ${nameOf(type)});`,
  );
  const opening =
    unnamed.length > 0
      ? `va_list list; va_start(list, a${named.length - 1}); ${fetches.join('')} va_end(list);`
      : '';
  const checks = [...named, ...unnamed].map((type, index) =>
    checkOf(type, `a${index}`, index + 1, `${name} argument ${index}`),
  );
  return `${prototypeOf(each, name)} { ${opening} ${checks.join('\n')} calls++; return ${literalOf(result, 77)}; }`;
}

function callOf({ result, named, unnamed }: Signature, name: string) {
  const args = [...named, ...unnamed].map((type, index) => literalOf(type, index + 1));
  return `{ ${nameOf(result)} r = ${name}(${args}); ${checkOf(result, 'r', 77, `${name} result`)} }`;
}

/** One side's file: it defines its own functions, and calls each of the other side's. */
function sideOf(own: string, other: string) {
  const types = SIGNATURES.flatMap(({ result, named, unnamed }) => [result, ...named, ...unnamed]);
  const structs = types
    .filter(Array.isArray)
    .map(
      (fields) => `${nameOf(fields)} { ${fields.map((field, index) => `${field} f${index};`).join('')} };`,
    );
  return [
    '#include <stdarg.h>',
    'int puts(const char *), printf(const char *, ...); extern int calls;',
    ...new Set(structs),
    ...SIGNATURES.map((each, index) => `${prototypeOf(each, `${other}${index}`)};`),
    ...SIGNATURES.map((each, index) => calleeOf(each, `${own}${index}`)),
    `void ${own}(void) { ${SIGNATURES.map((each, index) => callOf(each, `${other}${index}`)).join('\n')} }`,
  ].join('\n');
}

const MAIN =
  'int calls; void ours(void); int main(void) { ours(); theirs(); printf("%d calls\\n", calls); return 0; }';

describe.skipIf(!hasTools(...TOOLS))('random C signatures', () => {
  test.each(PLATFORMS)("work in both directions between GCC's code and ours on $name", (platform) => {
    const ours = build([llvmOf(sideOf('ours', 'theirs'), platform)], platform, 'obj', { verify: false });
    const theirs = file('theirs.c', `${sideOf('theirs', 'ours')}\n${MAIN}`);
    expect(linkAndRun(platform, ours, theirs)).toBe(`${2 * SIGNATURES.length} calls\n`);
  });
});
