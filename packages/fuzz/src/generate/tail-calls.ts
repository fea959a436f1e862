/** A ring of functions that end by calling each other, so often that the stack overflows if any call keeps its frame. */
import type { Definition } from './files.js';
import { anyHints, anyPassed, type Group } from './signatures.js';
import { I1, I32, I64, signatureText } from './types.js';
import { type Surroundings, Writer } from './writer.js';

/** A frame has at least eight bytes, and these many are more than the fuzzer's stacks hold. */
const DEEP_TURNS = 17_000;
const SHALLOW_TURNS = 5;

interface Link {
  readonly name: string;
  /** After the count of turns that are left. */
  readonly params: readonly string[];
}

interface Ring {
  readonly isC: boolean;
  readonly links: readonly Link[];
  readonly surroundings: Surroundings;
}

const signatureOf = ({ params }: Link): string => signatureText([I32, ...params], [I64]);

function startWriting({ name, params }: Link, { isC, surroundings }: Ring): Writer {
  return new Writer({ name, params, results: [I64], isC, memory: 'none', mayThrow: false }, surroundings);
}

function pointerType(link: Link, { isC }: Ring): string {
  return `${isC ? 'ufuncptr' : 'funcref'}<${signatureOf(link)}>`;
}

/** The first link counts the turns, and at the end gives a hash of its arguments. */
function writeEnd(f: Writer): void {
  f.do(`BRANCH2 ${f.temporary(`EQ <${I32}> %left 0`)} %end() %more()`);
  f.block('%end');
  f.do('%hash = SLOT ALIGN(8) 8');
  f.do(`STORE PTR <${I64}> %hash 1`);
  for (const value of f.values.slice()) f.observe(value);
  f.do(`RET ${f.temporary(`LOAD PTR <${I64}> %hash`)}`);
  f.block('%more');
}

/** Arguments change places among those of their type, so that moving one would overwrite another. */
function linkDefinition(index: number, ring: Ring): Definition {
  const [link, next] = [ring.links[index], ring.links[(index + 1) % ring.links.length]];
  const f = startWriting(link, ring);
  const { random } = f;
  const params = link.params.map((type) => `<${type}> ${f.offer(f.name('p'), type)}`);
  if (index === 0) writeEnd(f);
  const left = index === 0 ? f.temporary(`SUB <${I32}> %left 1`) : '%left';
  const unpassed = f.values.slice();
  const args = next.params.map((type) => {
    const alike = unpassed.filter((value) => value.type === type);
    if (alike.length === 0) return type === I32 ? left : f.literal(type);
    return unpassed.splice(unpassed.indexOf(random.pick(alike)), 1)[0].name;
  });
  const type = pointerType(next, ring);
  const isIndirect = random.oneIn(3);
  if (isIndirect) f.do(`STORE PTR VOLATILE <${type}> @callee ${next.name}`);
  const target = isIndirect ? f.temporary(`LOAD PTR VOLATILE <${type}> @callee`) : next.name;
  f.do(`TAILCALL <${signatureOf(next)}> ${target} (${[left, ...args].join(' ')})`);
  return {
    name: link.name,
    head: `<${signatureOf(link)}>${ring.isC ? ' #C' : ''}`,
    attributes: anyHints(random, ring.isC),
    lines: [`  %entry(<${I32}> %left ${params.join(' ')}):`, ...f.lines],
  };
}

/** Goes round many times only for the argument 0, since the interpreter has to as well. */
function entryDefinition(ring: Ring): Definition {
  const [first] = ring.links;
  const f = startWriting({ name: '@ring', params: [I64, I64] }, ring);
  const isDeep = f.temporary(`EQ <${I64}> %seed 0`);
  f.offer('%sum', I64);
  const turns = f.temporary(`SELECT <${I1} ${I32}> ${isDeep} ${DEEP_TURNS} ${SHALLOW_TURNS}`);
  const args = [turns, ...first.params.map((type) => f.operand(type))].join(' ');
  const call = ring.isC ? `CCALL #DEFAULT <${pointerType(first, ring)} ` : 'CALL <';
  const hash = f.temporary(`${call}${signatureOf(first)}> ${first.name} (${args})`);
  f.do(`RET ${f.temporary(`XOR <${I64}> ${hash} %sum`)}`);
  const lines = [`  %entry(<${I64}> %seed <${I64}> %sum):`, ...f.lines];
  return { name: '@ring', head: `<${signatureText([I64, I64], [I64])}>`, attributes: [], lines };
}

/** Defines `@ring(seed, sum)`, which mixes the ring's result into the sum. C functions must have one signature, but managed ones need not. */
export function tailCallRing(surroundings: Surroundings, groups: readonly Group[]): Definition[] {
  const { random } = surroundings;
  const isC = random.oneIn(2);
  const types = [I32, ...random.several(1, 3, () => anyPassed(random, groups))];
  const anyParams = (): string[] => random.several(0, 12, () => random.pick(types));
  const shared = anyParams();
  const links = random.several(1, 3, (index) => ({
    name: `@link${index}`,
    params: isC ? shared : anyParams(),
  }));
  const ring = { isC, links, surroundings };
  return [...links.map((_, index) => linkDefinition(index, ring)), entryDefinition(ring)];
}
