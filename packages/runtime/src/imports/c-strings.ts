import { Access } from '../memory/guest-memory.js';
import type { CEnvironment, CFunction, CFunctions } from './c-library.js';

const found = (start: number, index: number): number => (index < 0 ? 0 : start + index);

const move: CFunction = ({ memory }, destination, source, size) => {
  memory.write(destination, memory.bytes(source, size));
  return destination;
};
const compareBytes: CFunction = ({ memory }, first, second, size) =>
  Buffer.compare(memory.bytes(first, size), memory.bytes(second, size));

export const MEMORY_FUNCTIONS: CFunctions = {
  memcpy: move,
  memmove: move,
  memcmp: compareBytes,
  bcmp: compareBytes,
  memset({ memory }, destination, byte, size) {
    memory.bytes(destination, size, Access.WRITE).fill(byte);
    return destination;
  },
  memchr({ memory }, start, byte, size) {
    const index = memory.search(start, byte & 0xff, size);
    return index === size ? 0 : start + index;
  },
};

function text({ memory }: CEnvironment, address: number, limit?: number): Buffer {
  const { buffer, byteOffset, length } = memory.cString(address, limit);
  return Buffer.from(buffer, byteOffset, length);
}

function terminated(c: CEnvironment, address: number): Uint8Array {
  return c.memory.bytes(address, text(c, address).length + 1);
}

/** Gives the address of the terminator. */
function copy(
  c: CEnvironment,
  destination: number,
  bytes: Uint8Array,
  size: number = bytes.length + 1,
): number {
  c.memory.bytes(destination, size, Access.WRITE).set(Buffer.concat([bytes], size));
  return destination + bytes.length;
}

function span(c: CEnvironment, start: number, set: number, isWanted: boolean): number {
  const members = text(c, set);
  return terminated(c, start).findIndex((byte) => byte === 0 || members.includes(byte) !== isWanted);
}

const compare: CFunction = (c, first, second, limit) =>
  Buffer.compare(text(c, first, limit), text(c, second, limit));
const append: CFunction = (c, destination, source, limit) => {
  copy(c, destination + text(c, destination).length, text(c, source, limit));
  return destination;
};
const overwrite: CFunction = (c, destination, source, size) => {
  copy(c, destination, text(c, source, size), size);
  return destination;
};
const length: CFunction = (c, start, limit) => text(c, start, limit).length;

export const STRING_FUNCTIONS: CFunctions = {
  strlen: length,
  strnlen: length,
  strcmp: compare,
  strncmp: compare,
  strcpy: overwrite,
  strncpy: overwrite,
  stpcpy: (c, destination, source) => copy(c, destination, text(c, source)),
  strcat: append,
  strncat: append,
  strchr: (c, start, byte) => found(start, terminated(c, start).indexOf(byte & 0xff)),
  strrchr: (c, start, byte) => found(start, terminated(c, start).lastIndexOf(byte & 0xff)),
  strstr: (c, start, needle) => found(start, text(c, start).indexOf(text(c, needle))),
  strspn: (c, start, set) => span(c, start, set, true),
  strcspn: (c, start, set) => span(c, start, set, false),
  strpbrk(c, start, set) {
    const index = span(c, start, set, false);
    return index < text(c, start).length ? start + index : 0;
  },
  atoi: (c, start) => Number.parseInt(text(c, start).toString('latin1'), 10) | 0,
};
