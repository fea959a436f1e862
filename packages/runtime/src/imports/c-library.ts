import type { VaListLayout } from '@muster/core-ir';
import { alignUp } from '@muster/core-ir/internal';
import { GuestFault, ProgramExit } from '../faults/fault.js';
import { type GuestMemory, PAGE_SIZE } from '../memory/guest-memory.js';
import { VariableArguments } from '../memory/variable-arguments.js';
import { checkRoom, FORTIFIED_FUNCTIONS } from './c-fortified.js';
import type { CHeap } from './c-heap.js';
import { INPUT_FUNCTIONS } from './c-input.js';
import { MATHS_FUNCTIONS } from './c-maths.js';
import { MEMORY_FUNCTIONS, STRING_FUNCTIONS } from './c-strings.js';
import { format } from './printf.js';

/** Every argument arrives as a number, and an integer as a signed one. */
export type CFunction = (c: CEnvironment, ...args: number[]) => number | undefined;
export type CFunctions = Readonly<Record<string, CFunction>>;

export interface CEnvironment {
  readonly memory: GuestMemory;
  readonly heap: CHeap;
  readonly vaList: VaListLayout;
  /** Receives what the program writes to descriptors 1 and 2. */
  write(descriptor: 1 | 2, bytes: Uint8Array): void;
  beforeExit(): void;
}

const EINVAL = 22;
const ENOMEM = 12;

function formatted({ memory, vaList }: CEnvironment, text: number, list: number): Uint8Array {
  return format(memory, text, new VariableArguments(memory, vaList, list));
}

function print({ write }: CEnvironment, bytes: Uint8Array, descriptor: 1 | 2 = 1): number {
  write(descriptor, bytes);
  return bytes.length;
}

/** A variadic import is given the address of a `va_list` last. */
function variadic(takesList: CFunction): CFunction {
  return (c, ...args) =>
    takesList(c, ...args.slice(0, -1), VariableArguments.passed(c.memory, c.vaList, args[args.length - 1]));
}

const vprintf: CFunction = (c, text, list) => print(c, formatted(c, text, list));
const vsnprintf: CFunction = (c, buffer, size, text, list) => {
  const bytes = formatted(c, text, list);
  const room = Math.min(size < 0 ? bytes.length + 1 : size, bytes.length + 1);
  if (room > 0) c.memory.write(buffer, Buffer.concat([bytes.subarray(0, room - 1)], room));
  return bytes.length;
};
const vsprintf: CFunction = (c, buffer, text, list) =>
  vsnprintf(c, buffer, Number.POSITIVE_INFINITY, text, list);

const vprintfChecked: CFunction = (c, _level, text, list) => vprintf(c, text, list);
const vsnprintfChecked: CFunction = (c, buffer, size, _level, room, text, list) => {
  checkRoom(size, room);
  return vsnprintf(c, buffer, size, text, list);
};
const vsprintfChecked: CFunction = (c, buffer, _level, room, text, list) => {
  const length = vsnprintf(c, buffer, room, text, list) as number;
  checkRoom(length + 1, room);
  return length;
};

const OUTPUT_FUNCTIONS: CFunctions = {
  __vprintf_chk: vprintfChecked,
  __vsnprintf_chk: vsnprintfChecked,
  __vsprintf_chk: vsprintfChecked,
  __printf_chk: variadic(vprintfChecked),
  __snprintf_chk: variadic(vsnprintfChecked),
  __sprintf_chk: variadic(vsprintfChecked),
  vprintf,
  vsnprintf,
  vsprintf,
  printf: variadic(vprintf),
  snprintf: variadic(vsnprintf),
  sprintf: variadic(vsprintf),
  puts: (c, text) => print(c, Buffer.concat([c.memory.cString(text), Uint8Array.of(10)])),
  putchar(c, character) {
    print(c, Uint8Array.of(character));
    return character & 0xff;
  },
  write: (c, descriptor, buffer, size) =>
    descriptor === 1 || descriptor === 2 ? print(c, c.memory.bytes(buffer, size).slice(), descriptor) : -1,
};

function aligned({ heap }: CEnvironment, align: number, size: number): number {
  return align > PAGE_SIZE ? 0 : heap.allocate(alignUp(size || 1, align));
}

function duplicate({ memory, heap }: CEnvironment, text: number, limit?: number): number {
  const bytes = memory.cString(text, limit);
  const copy = heap.allocateZeroed(bytes.length + 1);
  if (copy !== 0) memory.bytes(copy, bytes.length).set(bytes);
  return copy;
}

const HEAP_FUNCTIONS: CFunctions = {
  malloc: ({ heap }, size) => heap.allocate(size),
  calloc: ({ heap }, count, size) => (count < 0 || size < 0 ? 0 : heap.allocateZeroed(count * size)),
  realloc: ({ heap }, address, size) => heap.reallocate(address, size),
  free: ({ heap }, address) => void heap.free(address),
  aligned_alloc: aligned,
  posix_memalign(c, result, align, size) {
    if (align < c.memory.wordSize || align & (align - 1)) return EINVAL;
    const address = aligned(c, align, size);
    if (address !== 0) c.memory.setWord(result, address);
    return address === 0 ? ENOMEM : 0;
  },
  strdup: duplicate,
  strndup: duplicate,
};

const exitAtOnce: CFunction = (_c, status) => {
  throw new ProgramExit(status);
};

function failAssertion({ memory }: CEnvironment, condition: number, file: number, line: number): never {
  const [text, place] = [condition, file].map((address) => Buffer.from(memory.cString(address)).toString());
  throw new GuestFault('abort', `${place}:${line}: the assertion ${text} failed`);
}

const ENDING_FUNCTIONS: CFunctions = {
  exit(c, status) {
    c.beforeExit();
    return exitAtOnce(c, status);
  },
  _exit: exitAtOnce,
  _Exit: exitAtOnce,
  abort() {
    throw new GuestFault('abort', 'the program called abort');
  },
  __assert_fail: failAssertion,
  __assert_func: (c, file, line, _function, condition) => failAssertion(c, condition, file, line),
};

/** The part of the C library that every engine offers to a program that binds nothing else. */
export const C_LIBRARY: ReadonlyMap<string, CFunction> = new Map(
  [
    INPUT_FUNCTIONS,
    OUTPUT_FUNCTIONS,
    HEAP_FUNCTIONS,
    ENDING_FUNCTIONS,
    MEMORY_FUNCTIONS,
    STRING_FUNCTIONS,
    FORTIFIED_FUNCTIONS,
    MATHS_FUNCTIONS,
  ].flatMap((family) => Object.entries(family)),
);
