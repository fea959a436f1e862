import type { DataAddress, DataContents, ModuleSymbol } from '@muster/core-ir';
import { readFloatBits } from '../syntax/literals.js';
import { Char, type Scanner } from '../syntax/scanner.js';
import { type LinkTimeValue, readLinkTimeValue } from './addresses.js';
import { hasPackedLanes, type LlvmType, memberOffset, memberType } from './types.js';
import type { Unit } from './unit.js';

/** Reads the members of a constant struct, array or vector, calling `readMember` after each one's type. */
export function readMembers(unit: Unit, type: LlvmType, readMember: (index: number) => void): void {
  const { scanner } = unit;
  const isPacked = type.kind === 'struct' && scanner.accept(Char.less);
  const [open, close] = BRACKETS[type.kind] ?? scanner.expected('a value');
  scanner.expect(open);
  for (let index = 0; index < type.length; index++) {
    if (index > 0) scanner.expect(Char.comma);
    const start = scanner.position;
    if (unit.types.read().ir !== memberType(type, index).ir)
      scanner.fail('this member has the wrong type', start);
    readMember(index);
  }
  scanner.expect(close);
  if (isPacked) scanner.expect(Char.greater);
}

const BRACKETS: Partial<Record<LlvmType['kind'], readonly [number, number]>> = {
  struct: [Char.openBrace, Char.closeBrace],
  array: [Char.openBracket, Char.closeBracket],
  vector: [Char.less, Char.greater],
};

export function readCharacters(scanner: Scanner, type: LlvmType): Uint8Array {
  const start = scanner.position;
  const bytes = scanner.stringBytes();
  if (type.kind !== 'array' || type.size !== type.length || type.size !== bytes.length) {
    scanner.fail(`this string has the type [${bytes.length} x i8]`, start);
  }
  return bytes;
}

function acceptZero(scanner: Scanner): boolean {
  return scanner.acceptWord('zeroinitializer') || scanner.acceptWord('undef') || scanner.acceptWord('poison');
}

/** Reads a variable's initial value as bytes and addresses. */
export function readInitialiser(unit: Unit, type: LlvmType, owner: ModuleSymbol | undefined): DataContents {
  if (acceptZero(unit.scanner)) return { bytes: new Uint8Array(), addresses: [] };
  const writer = new InitialiserReader(unit, type.size, owner);
  writer.read(type, 0);
  return { bytes: writer.bytes, addresses: writer.addresses };
}

class InitialiserReader {
  readonly bytes: Uint8Array;
  readonly addresses: DataAddress[] = [];

  constructor(
    private readonly unit: Unit,
    size: number,
    private readonly owner: ModuleSymbol | undefined,
  ) {
    this.bytes = new Uint8Array(size);
  }

  read(type: LlvmType, offset: number): void {
    const { unit } = this;
    const { scanner } = unit;
    const start = scanner.position;
    if (scanner.atWord() && acceptZero(scanner)) return;
    if (type.kind === 'int' && !scanner.atWord()) this.write(offset, type.bits, scanner.integer());
    else if (type.kind === 'int' || type.kind === 'ptr')
      this.writeValue(offset, type, readLinkTimeValue(unit), start);
    else if (type.kind === 'float' && type.unsupported) scanner.fail(type.unsupported, start);
    else if (type.kind === 'float') this.write(offset, type.bits, readFloatBits(scanner, type.bits));
    else if (scanner.acceptWord('c')) this.bytes.set(readCharacters(scanner, type), offset);
    else if (hasPackedLanes(type)) this.readPackedLanes(type, offset);
    else
      readMembers(unit, type, (index) =>
        this.read(memberType(type, index), offset + memberOffset(type, index)),
      );
  }

  private readPackedLanes(type: LlvmType, offset: number): void {
    const laneBits = type.members[0].bits;
    let packed = 0n;
    readMembers(this.unit, type, (index) => {
      packed |= BigInt.asUintN(laneBits, readLinkTimeValue(this.unit).offset) << BigInt(index * laneBits);
    });
    this.write(offset, type.bits, packed);
  }

  private writeValue(offset: number, type: LlvmType, value: LinkTimeValue, start: number): void {
    const { plus: symbol, minus } = value;
    const pointerBits = 8 * this.unit.module.layout.pointerBytes;
    const addend = Number(BigInt.asIntN(Math.min(type.bits, pointerBits), value.offset));
    if (!symbol && !minus) {
      this.write(offset, type.bits, value.offset);
    } else if (symbol && !minus && type.bits >= pointerBits) {
      this.addresses.push({ offset, symbol, addend });
    } else if (symbol && minus === this.owner && type.bits === 32) {
      this.addresses.push({ offset, symbol, addend: addend + offset, relative: true });
    } else {
      this.unit.scanner.fail('a linker cannot work out this value', start);
    }
  }

  private write(offset: number, bits: number, value: number | bigint): void {
    if (typeof value === 'number' && bits <= 32 && bits % 8 === 0) {
      for (let shift = 0; shift < bits; shift += 8) this.bytes[offset + shift / 8] = value >> shift;
      return;
    }
    let index = offset;
    for (let rest = BigInt.asUintN(bits, BigInt(value)); rest > 0n; rest >>= 8n) {
      this.bytes[index++] = Number(rest & 0xffn);
    }
  }
}
