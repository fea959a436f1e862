import { alignUp, type VaListLayout } from '@muster/core-ir';
import { GuestFault, ProgramExit } from '../faults/fault.js';
import { type GuestMemory, PAGE_SIZE } from '../memory/guest-memory.js';
import { VariableArguments } from '../memory/variable-arguments.js';
import type { CHeap } from './c-heap.js';
import { inputFunctions } from './c-input.js';
import { MATHS_FUNCTIONS } from './c-maths.js';
import { memoryFunctions, stringFunctions } from './c-strings.js';
import { format } from './printf.js';

/** Every argument arrives as a number, and an integer as a signed one. */
export type CFunction = (...args: number[]) => number | undefined;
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

function outputFunctions({ memory, vaList, write }: CEnvironment): CFunctions {
  const formatted = (text: number, list: number): Uint8Array =>
    format(memory, text, new VariableArguments(memory, vaList, list));
  const print = (bytes: Uint8Array, descriptor: 1 | 2 = 1): number => {
    write(descriptor, bytes);
    return bytes.length;
  };
  const vprintf: CFunction = (text, list) => print(formatted(text, list));
  const vsnprintf: CFunction = (buffer, size, text, list) => {
    const bytes = formatted(text, list);
    const room = Math.min(size < 0 ? bytes.length + 1 : size, bytes.length + 1);
    if (room > 0) memory.write(buffer, Buffer.concat([bytes.subarray(0, room - 1)], room));
    return bytes.length;
  };
  /** A variadic import is given the address of a `va_list` last. */
  const variadic =
    (takesList: CFunction): CFunction =>
    (...args) =>
      takesList(...args.slice(0, -1), VariableArguments.passed(memory, vaList, args[args.length - 1]));
  const vsprintf: CFunction = (buffer, text, list) => vsnprintf(buffer, Number.POSITIVE_INFINITY, text, list);
  return {
    vprintf,
    vsnprintf,
    vsprintf,
    printf: variadic(vprintf),
    snprintf: variadic(vsnprintf),
    sprintf: variadic(vsprintf),
    puts: (text) => print(Buffer.concat([memory.cString(text), Uint8Array.of(10)])),
    putchar(character) {
      print(Uint8Array.of(character));
      return character & 0xff;
    },
    write: (descriptor, buffer, size) =>
      descriptor === 1 || descriptor === 2 ? print(memory.bytes(buffer, size).slice(), descriptor) : -1,
  };
}

function heapFunctions({ memory, heap }: CEnvironment): CFunctions {
  const aligned = (align: number, size: number): number =>
    align > PAGE_SIZE ? 0 : heap.allocate(alignUp(size || 1, align));
  const duplicate = (text: number, limit?: number): number => {
    const bytes = memory.cString(text, limit);
    const copy = heap.allocateZeroed(bytes.length + 1);
    if (copy !== 0) memory.bytes(copy, bytes.length).set(bytes);
    return copy;
  };
  return {
    malloc: (size) => heap.allocate(size),
    calloc: (count, size) => (count < 0 || size < 0 ? 0 : heap.allocateZeroed(count * size)),
    realloc: (address, size) => heap.reallocate(address, size),
    free: (address) => void heap.free(address),
    aligned_alloc: aligned,
    posix_memalign(result, align, size) {
      if (align < memory.wordSize || align & (align - 1)) return EINVAL;
      const address = aligned(align, size);
      if (address !== 0) memory.setWord(result, address);
      return address === 0 ? ENOMEM : 0;
    },
    strdup: duplicate,
    strndup: duplicate,
  };
}

function endingFunctions({ memory, beforeExit }: CEnvironment): CFunctions {
  const exitAtOnce: CFunction = (status) => {
    throw new ProgramExit(status);
  };
  const failed = (condition: number, file: number, line: number): never => {
    const [text, place] = [condition, file].map((address) => Buffer.from(memory.cString(address)).toString());
    throw new GuestFault('abort', `${place}:${line}: the assertion ${text} failed`);
  };
  return {
    exit(status) {
      beforeExit();
      return exitAtOnce(status);
    },
    _exit: exitAtOnce,
    _Exit: exitAtOnce,
    abort() {
      throw new GuestFault('abort', 'the program called abort');
    },
    __assert_fail: failed,
    __assert_func: (file, line, _function, condition) => failed(condition, file, line),
  };
}

/** The part of the C library that every engine offers to a program that binds nothing else. */
export function cLibrary(environment: CEnvironment): ReadonlyMap<string, CFunction> {
  const { memory } = environment;
  const families = [
    inputFunctions(memory),
    outputFunctions(environment),
    heapFunctions(environment),
    endingFunctions(environment),
    memoryFunctions(memory),
    stringFunctions(memory),
    MATHS_FUNCTIONS,
  ];
  return new Map(families.flatMap((family) => Object.entries(family)));
}

/** The functions touch their environment only when they are called, so none is needed to list them. */
export function cLibraryNames(): ReadonlySet<string> {
  return new Set(cLibrary({} as CEnvironment).keys());
}
