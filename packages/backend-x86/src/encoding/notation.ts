import { Role } from '@muster/codegen';

/**
 * An operand in the manual's notation, after `=` if it is written or `+` if it is read and written:
 * `r32` and `x` are ModRM's register; `rm32` and `xm` its other operand; `m`, `rr32` and `xr` that operand when it
 * can only be memory or a register; `o32` a register in the opcode; `vex32` VEX's; `i8` an immediate; `cc` a
 * condition that is added to the opcode. `xvex` is a vector in VEX's field, and `xis` one in the immediate's upper half.
 * `k`, `km`, `kr` and `kvex` are mask registers, and `kmask` is the write mask. `v` for a width is the instruction's, and
 * `h`, `q` and `o` are its half, quarter and eighth.
 */
export interface Field {
  readonly kind: 'reg' | 'rm' | 'opcode' | 'vex' | 'inImmediate' | 'writeMask' | 'immediate' | 'condition';
  readonly role: number;
  readonly isXmm: boolean;
  readonly isMask: boolean;
  readonly bits: number;
  readonly allowsRegister: boolean;
  readonly allowsMemory: boolean;
}

const FIELD_KINDS: Readonly<Record<string, Field['kind']>> = {
  r: 'reg',
  x: 'reg',
  rm: 'rm',
  xm: 'rm',
  m: 'rm',
  xr: 'rm',
  rr: 'rm',
  o: 'opcode',
  k: 'reg',
  km: 'rm',
  kr: 'rm',
  vex: 'vex',
  xvex: 'vex',
  kvex: 'vex',
  xis: 'inImmediate',
  kmask: 'writeMask',
  i: 'immediate',
  cc: 'condition',
};

const ROLES: Readonly<Record<string, number>> = { '': Role.USE, '=': Role.DEF, '+': Role.MODIFY };

const FIELD = /^([=+]?)([xk]?vex|xis|kmask|[rxk][mr]|cc|[rxkmoi])([vhqo]|\d*)$/;
const DIVISORS: Readonly<Record<string, number>> = { v: 1, h: 2, q: 4, o: 8 };

export function parseField(text: string, width: number): Field {
  const [, sign, name, bits] = FIELD.exec(text) as RegExpExecArray;
  const kind = FIELD_KINDS[name];
  const isNumber = kind === 'immediate' || kind === 'condition';
  return {
    kind,
    role: isNumber ? Role.IMMEDIATE : ROLES[sign],
    isXmm: name.startsWith('x'),
    isMask: name.startsWith('k'),
    bits: bits in DIVISORS ? width / DIVISORS[bits] : Number(bits),
    allowsRegister: name !== 'm',
    allowsMemory: kind === 'rm' && name.endsWith('m'),
  };
}

/** An opcode in the manual's notation: `66 W 0F 6E /r`, `F7 /3`, `EVEX L512 66 0F38 4C /r`. `W` is REX's or VEX's. */
export interface Opcode {
  readonly prefixes: readonly number[];
  readonly isWide: boolean;
  /** EVEX is a kind of VEX here. */
  readonly isVex: boolean;
  readonly isEvex: boolean;
  /** VEX's length field: 0 for 128 bits, 1 for 256 and 2 for 512. */
  readonly length: number;
  /** With any escape bytes. */
  readonly bytes: readonly number[];
  /** The digit in ModRM's middle field, if no register is there. */
  readonly extension: number;
}

const PREFIXES = ['66', 'F0', 'F2', 'F3'];

export function parseOpcode(text: string): Opcode {
  const words = text.split(' ');
  const hex = words.filter((word) => /^[0-9A-F]+$/.test(word));
  const prefixCount = hex.findIndex((word) => !PREFIXES.includes(word));
  const bytesOf = (list: string[]): number[] => [...Buffer.from(list.join(''), 'hex')];
  return {
    prefixes: bytesOf(hex.slice(0, prefixCount)),
    isWide: words.includes('W'),
    isVex: text.includes('VEX'),
    isEvex: words.includes('EVEX'),
    length: words.includes('L512') ? 2 : Number(words.includes('L256')),
    bytes: bytesOf(hex.slice(prefixCount)),
    extension: Number(/\/(\d)/.exec(text)?.[1] ?? 0),
  };
}
