/** The generator knows a type by its text. */

export const int = (bits: number): string => `int<${bits}>`;
export const I1: string = int(1);
export const I32: string = int(32);
export const I64: string = int(64);
export const PTR = 'uptr<void>';

export const FLOATS: readonly string[] = ['float', 'double'];
export const MACHINE_INTS: readonly string[] = [8, 16, 32, 64].map(int);
/** Each as often as it should be chosen. */
export const INTS: readonly string[] = [
  ...[1, 6, 8, 24, 52, 96, 128, 136].map(int),
  ...MACHINE_INTS,
  ...MACHINE_INTS,
  ...new Array<string>(7).fill(I32),
  ...new Array<string>(3).fill(I64),
];
export const SCALARS: readonly string[] = [...INTS, ...FLOATS, ...FLOATS];

export const isFloat = (type: string): boolean => FLOATS.includes(type);
export const isScalar = (type: string): boolean => isFloat(type) || /^int<\d+>$/.test(type);

export function bitsOf(scalar: string): number {
  return isFloat(scalar) ? 32 << FLOATS.indexOf(scalar) : Number(scalar.slice('int<'.length, -1));
}

export const vector = (lane: string, length: number): string => `vector<${lane} ${length}>`;

/** A scalar is its own one lane. */
export function lanesOf(type: string): { readonly lane: string; readonly length: number } {
  const [, lane = type, length = 1] = /^vector<(.*) (\d+)>$/.exec(type) ?? [];
  return { lane, length: Number(length) };
}

/** `lane`, in a vector as long as `like` if that is one. */
export function shapedLike(like: string, lane: string): string {
  return isScalar(like) ? lane : vector(lane, lanesOf(like).length);
}

export const signatureText = (params: readonly string[], results: readonly string[]): string =>
  `(${params.join(' ')}) -> (${results.join(' ')})`;

/** Each member of a struct or an array; none for any other type. */
export function membersOf(type: string): string[] {
  const [, kind, inside] = /^(struct|array)<(.*)>$/.exec(type) ?? [];
  if (kind === undefined) return [];
  const parts = [''];
  let depth = 0;
  for (const character of inside) {
    depth += Number(character === '<') - Number(character === '>');
    if (character === ' ' && depth === 0) parts.push('');
    else parts[parts.length - 1] += character;
  }
  return kind === 'struct' ? parts : new Array<string>(Number(parts[1])).fill(parts[0]);
}
