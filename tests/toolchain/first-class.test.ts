import { hasTools } from '@muster/testkit/internal';
import { describe, expect, test } from 'vitest';
import { NATIVE } from '../vectors/levels.js';
import { seeded } from '../vectors/random.js';
import { build, file, I386, linkAndRun, llvmOf, PLATFORMS, run, TOOLS, X86_64 } from './toolchain.js';

const SCALARS = ['i8', 'i16', 'i32', 'i32', 'i64', 'float', 'float', 'double'];
const VECTORS = [
  [2, 'float'],
  [4, 'i8'],
  [2, 'i32'],
  [4, 'float'],
  [8, 'i16'],
  [3, 'i32'],
  [2, 'i8'],
  [8, 'float'],
  [1, 'i64'],
];
const COUNT = Number(process.env.COUNT ?? 16);

const scalar = (text) => ({ text });
const vectorOf = ([length, lane]) => ({
  text: `<${length} x ${lane}>`,
  members: Array(length).fill(scalar(lane)),
  isVector: true,
});

function typeFrom(below, depth = 0) {
  const kind = below(depth > 1 ? 4 : depth > 0 ? 6 : 8);
  if (kind < 3 || (kind === 3 && below(2) > 0)) return scalar(SCALARS[below(SCALARS.length)]);
  if (kind === 3) return vectorOf(VECTORS[below(VECTORS.length)]);
  const members = Array.from({ length: 1 + below(4) }, () => typeFrom(below, depth + 1));
  if (kind === 4)
    return { text: `[${members.length} x ${members[0].text}]`, members: members.map(() => members[0]) };
  return { text: `{ ${members.map(({ text }) => text).join(', ')} }`, members };
}

/** Writes one function's instructions. Every scalar is a small number, and all of them go into one hash. */
class Writer {
  lines = [];

  emit(text) {
    return `%v${this.lines.push(`  %v${this.lines.length + 1} = ${text}`)}`;
  }

  resize(value, from, to) {
    const [a, b] = [from, to].map((type) => Number(type.slice(1)));
    if (a === b) return value;
    const op = Number.isNaN(a) ? 'fptosi' : Number.isNaN(b) ? 'sitofp' : a < b ? 'sext' : 'trunc';
    return this.emit(`${op} ${from} ${value} to ${to}`);
  }

  absorb(hash, type, value) {
    if (!type.members)
      return this.emit(
        `add i32 ${this.emit(`mul i32 ${hash}, 31`)}, ${this.resize(value, type.text, 'i32')}`,
      );
    const part = (index) =>
      this.emit(
        `extract${type.isVector ? 'element' : 'value'} ${type.text} ${value}, ${type.isVector ? 'i32 ' : ''}${index}`,
      );
    return type.members.reduce((sum, member, index) => this.absorb(sum, member, part(index)), hash);
  }

  make(type, seed) {
    if (!type.members)
      return this.resize(
        this.emit(`srem i32 ${this.emit(`add i32 ${seed}, ${7 * this.lines.length}`)}, 101`),
        'i32',
        type.text,
      );
    return type.members.reduce((whole, member, index) => {
      const part = `${member.text} ${this.make(member, seed)}`;
      return this.emit(
        `insert${type.isVector ? 'element' : 'value'} ${type.text} ${whole}, ${part}, ${type.isVector ? 'i32 ' : ''}${index}`,
      );
    }, 'undef');
  }
}

function pairOf(number, below) {
  const params = Array.from({ length: 1 + below(6) }, () => typeFrom(below));
  const result = typeFrom(below);
  const [inner, outer] = [new Writer(), new Writer()];
  const made = inner.make(
    result,
    params.reduce((hash, type, index) => inner.absorb(hash, type, `%p${index}`), '1'),
  );
  const args = params.map((type) => `${type.text} ${outer.make(type, '%seed')}`);
  const hash = outer.absorb('1', result, outer.emit(`call ${result.text} @callee${number}(${args})`));
  const head = `${result.text} @callee${number}(${params.map(({ text }, index) => `${text} %p${index}`)}) #0`;
  return {
    head,
    number,
    callee: `define ${head} {\n${inner.lines.join('\n')}\n  ret ${result.text} ${made}\n}\n`,
    caller: `declare ${head}\ndefine i32 @caller${number}(i32 %seed) #0 {\n${outer.lines.join('\n')}\n  ret i32 ${hash}\n}\n`,
  };
}

const withFlags = (platform, flag) => ({
  ...platform,
  name: `${platform.name} ${flag}`,
  clang: [...platform.clang, flag],
});
const hasAvx2 = NATIVE.some(({ cpu }) => cpu === 'x86-64-v3');
const platforms = [
  ...PLATFORMS,
  withFlags(PLATFORMS.at(-1), '-mfpu=neon'),
  ...(hasAvx2 ? [X86_64, I386].flatMap((each) => [withFlags(each, '-mavx2'), withFlags(each, '-mavx')]) : []),
];

describe.skipIf(!hasTools(...TOOLS, 'llc-19'))('first-class aggregates and vectors', () => {
  test.each(platforms)('go where llc puts them, or are refused, on $name', (platform) => {
    const header = llvmOf('void f(void) {}', platform)
      .match(/^(target .*|attributes #0 .*)$/gm)
      .join('\n')
      .replace(/memory\(none\)|"min-legal\S*/g, '');
    const { below } = seeded(Number(process.env.SEED ?? 1));
    const ours = (text, level = '2') => build([`${header}\n${text}`], platform, 'obj', { level });
    const isTaken = ({ callee }) => {
      try {
        return ours(callee, '0');
      } catch (error) {
        expect(error.message).toContain('compilers differ');
        return false;
      }
    };
    const pairs = Array.from({ length: COUNT }, (_, number) => pairOf(number, below)).filter(isTaken);
    expect(pairs.length).toBeGreaterThan(COUNT / 4);
    const sideOf = (side) => pairs.map((pair) => pair[side]).join('');
    const [callee, caller] = ['callee', 'caller'].map((side) => {
      run([
        'llc-19',
        '-O1',
        '-filetype=obj',
        `-relocation-model=${platform.target === 'x86_64' ? 'pic' : 'static'}`,
        file(`${side}.ll`, `${header}\n${sideOf(side)}`),
        '-o',
        file(`${side}.o`),
      ]);
      return file(`${side}.o`);
    });
    const main = file(
      'main.c',
      `int main(void) { ${pairs.map(({ number, head }) => `printf("%d %s\\n", caller${number}(3), "${head}");`).join('\n')} return 0; }`,
    );
    const expected = linkAndRun(platform, main, caller, callee);
    expect(linkAndRun(platform, main, caller, ours(sideOf('callee')))).toBe(expected);
    expect(linkAndRun(platform, main, ours(sideOf('caller')), callee)).toBe(expected);
  });
});
