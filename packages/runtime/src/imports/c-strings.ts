import { Access, type GuestMemory } from '../memory/guest-memory.js';
import type { CFunction, CFunctions } from './c-library.js';

const found = (start: number, index: number): number => (index < 0 ? 0 : start + index);

export function memoryFunctions(memory: GuestMemory): CFunctions {
  const move: CFunction = (destination, source, size) => {
    memory.write(destination, memory.bytes(source, size));
    return destination;
  };
  const compare: CFunction = (first, second, size) =>
    Buffer.compare(memory.bytes(first, size), memory.bytes(second, size));
  return {
    memcpy: move,
    memmove: move,
    memcmp: compare,
    bcmp: compare,
    memset(destination, byte, size) {
      memory.bytes(destination, size, Access.WRITE).fill(byte);
      return destination;
    },
    memchr(start, byte, size) {
      const index = memory.search(start, byte & 0xff, size);
      return index === size ? 0 : start + index;
    },
  };
}

export function stringFunctions(memory: GuestMemory): CFunctions {
  const text = (address: number, limit?: number): Buffer => {
    const { buffer, byteOffset, length } = memory.cString(address, limit);
    return Buffer.from(buffer, byteOffset, length);
  };
  const terminated = (address: number): Uint8Array => memory.bytes(address, text(address).length + 1);
  /** Gives the address of the terminator. */
  const copy = (destination: number, bytes: Uint8Array, size: number = bytes.length + 1): number => {
    memory.bytes(destination, size, Access.WRITE).set(Buffer.concat([bytes], size));
    return destination + bytes.length;
  };
  const span = (start: number, set: number, isWanted: boolean): number => {
    const members = text(set);
    return terminated(start).findIndex((byte) => byte === 0 || members.includes(byte) !== isWanted);
  };
  const compare: CFunction = (first, second, limit) =>
    Buffer.compare(text(first, limit), text(second, limit));
  const append: CFunction = (destination, source, limit) => {
    copy(destination + text(destination).length, text(source, limit));
    return destination;
  };
  const overwrite: CFunction = (destination, source, size) => {
    copy(destination, text(source, size), size);
    return destination;
  };
  const length: CFunction = (start, limit) => text(start, limit).length;
  return {
    strlen: length,
    strnlen: length,
    strcmp: compare,
    strncmp: compare,
    strcpy: overwrite,
    strncpy: overwrite,
    stpcpy: (destination, source) => copy(destination, text(source)),
    strcat: append,
    strncat: append,
    strchr: (start, byte) => found(start, terminated(start).indexOf(byte & 0xff)),
    strrchr: (start, byte) => found(start, terminated(start).lastIndexOf(byte & 0xff)),
    strstr: (start, needle) => found(start, text(start).indexOf(text(needle))),
    strspn: (start, set) => span(start, set, true),
    strcspn: (start, set) => span(start, set, false),
    strpbrk(start, set) {
      const index = span(start, set, false);
      return index < text(start).length ? start + index : 0;
    },
    atoi: (start) => Number.parseInt(text(start).toString('latin1'), 10) | 0,
  };
}
