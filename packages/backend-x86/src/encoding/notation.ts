import { Role } from '@muster/codegen';

/**
 * An operand in the manual's notation, after `=` if it is written or `+` if it is read and written:
 * `r32` and `x` are ModRM's register; `rm32` and `xm` its other operand; `m`, `rr32` and `xr` that operand when it
 * can only be memory or a register; `o32` a register in the opcode; `vex32` VEX's; `i8` an immediate; `cc` a
 * condition that is added to the opcode. `v` for a width is the instruction's.
 */
export interface Field {
  readonly kind: 'reg' | 'rm' | 'opcode' | 'vex' | 'immediate' | 'condition';
  readonly role: number;
  readonly isXmm: boolean;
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
  vex: 'vex',
  i: 'immediate',
  cc: 'condition',
};

const ROLES: Readonly<Record<string, number>> = { '': Role.USE, '=': Role.DEF, '+': Role.MODIFY };

export function parseField(text: string, width: number): Field {
  const [, sign, name, bits] = /^([=+]?)(vex|rm|rr|xm|xr|cc|[rxmoi])(v|\d*)$/.exec(text) as RegExpExecArray;
  const kind = FIELD_KINDS[name];
  const isNumber = kind === 'immediate' || kind === 'condition';
  return {
    kind,
    role: isNumber ? Role.IMMEDIATE : ROLES[sign],
    isXmm: name.startsWith('x'),
    bits: bits === 'v' ? width : Number(bits),
    allowsRegister: name !== 'm',
    allowsMemory: kind === 'rm' && name.endsWith('m'),
  };
}

/** An opcode in the manual's notation: `66 W 0F 6E /r`, `F7 /3`, `VEX F3 0F38 F7 /r`. `W` is REX.W or VEX.W. */
export interface Opcode {
  readonly prefixes: readonly number[];
  readonly isWide: boolean;
  readonly isVex: boolean;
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
    isVex: words.includes('VEX'),
    bytes: bytesOf(hex.slice(prefixCount)),
    extension: Number(/\/(\d)/.exec(text)?.[1] ?? 0),
  };
}
