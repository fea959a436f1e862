import { type CodeBuffer, type Inst, type MachineCode, NO_REG } from '@muster/codegen';
import type { Mode } from '../mode.js';
import { encodingOf, RSP, registerName } from '../registers.js';
import { CONDITION_NAMES } from './conditions.js';
import { encodeMemory, isInt8, Memory, type MemoryContext, memoryText } from './memory-operand.js';
import type { Field, Opcode } from './notation.js';

const REX = 0x40;
const REX_W = 8;
const REX_R = 4;
const REX_X = 2;
const REX_B = 1;
/** VEX gives a prefix, and the byte after `0F`, as an index into these. */
const VEX_PREFIXES = [0, 0x66, 0xf3, 0xf2];
const VEX_MAPS = [0, 0, 0x38, 0x3a];

export interface EncodingOptions {
  /** The last opcode byte to use if the immediate fits a signed byte. */
  readonly shortOpcode?: number | undefined;
  /** The last opcode byte to use, with no immediate, if that is 1. */
  readonly opcodeForOne?: number | undefined;
  /** Text for the operands that the instruction does not name, which come first in AT&T order. */
  readonly implied?: string | undefined;
  readonly viaGot?: boolean | undefined;
}

/** The bits and the AT&T syntax of one row, both derived from its opcode and fields. */
export class Encoding {
  /** For each field, the index of its operand. */
  readonly places: number[] = [];
  /** The operand of each kind, or -1. */
  readonly rm: number;
  readonly condition: number;
  readonly immediate: number;
  private readonly reg: number;
  private readonly inOpcode: number;
  private readonly vex: number;
  private readonly immediateBytes: number;
  private readonly byteRegisters: number[];
  private readonly memory: MemoryContext;

  constructor(
    mode: Mode,
    readonly mnemonic: string,
    readonly opcode: Opcode,
    readonly fields: readonly Field[],
    readonly isMemory: boolean,
    readonly options: EncodingOptions,
  ) {
    let next = 0;
    for (const field of fields) {
      this.places.push(next);
      next += field.kind === 'rm' && isMemory ? Memory.Length : 1;
    }
    const placeOf = (kind: Field['kind']): number =>
      this.places[fields.findIndex((field) => field.kind === kind)] ?? -1;
    this.rm = placeOf('rm');
    this.reg = placeOf('reg');
    this.inOpcode = placeOf('opcode');
    this.vex = placeOf('vex');
    this.condition = placeOf('condition');
    this.immediate = placeOf('immediate');
    this.immediateBytes = Math.min(fields.find((field) => field.kind === 'immediate')?.bits ?? 0, 32) / 8;
    this.byteRegisters = this.places.filter(
      (_, index) => this.isRegister(fields[index]) && fields[index].bits === 8,
    );
    this.memory = { mode, first: this.rm, viaGot: options.viaGot ?? false };
  }

  isRegister(field: Field): boolean {
    return (
      field.kind !== 'immediate' && field.kind !== 'condition' && !(field.kind === 'rm' && this.isMemory)
    );
  }

  encode(out: CodeBuffer, code: MachineCode, inst: Inst): void {
    const { opcode, options } = this;
    const immediate = this.immediate >= 0 ? code.operand(inst, this.immediate) : 0;
    let last = opcode.bytes[opcode.bytes.length - 1];
    let immediateBytes = this.immediateBytes;
    if (options.shortOpcode !== undefined && isInt8(immediate)) {
      last = options.shortOpcode;
      immediateBytes = 1;
    } else if (options.opcodeForOne !== undefined && immediate === 1) {
      last = options.opcodeForOne;
      immediateBytes = 0;
    }
    if (this.inOpcode >= 0) last += encodingOf(code.operand(inst, this.inOpcode)) & 7;
    if (this.condition >= 0) last += code.operand(inst, this.condition);
    if (opcode.isVex) this.encodeVex(out, code, inst);
    else this.encodePrefixes(out, code, inst);
    out.u8(last);
    if (this.rm >= 0) {
      const regBits = (this.reg >= 0 ? encodingOf(code.operand(inst, this.reg)) & 7 : opcode.extension) << 3;
      if (this.isMemory) encodeMemory(out, code, inst, this.memory, regBits, immediateBytes);
      else out.u8(0xc0 | regBits | (encodingOf(code.operand(inst, this.rm)) & 7));
    }
    for (let byte = 0; byte < immediateBytes; byte++) out.u8(immediate >> (byte * 8));
  }

  print(code: MachineCode, inst: Inst): string {
    const texts = this.fields.flatMap((field, index) => {
      const operand = code.operand(inst, this.places[index]);
      if (field.kind === 'condition') return [];
      if (field.kind === 'immediate') return [`$${operand}`];
      return [
        this.isRegister(field)
          ? `%${registerName(operand, field.bits)}`
          : memoryText(code, inst, this.memory),
      ];
    });
    const condition = this.condition >= 0 ? CONDITION_NAMES[code.operand(inst, this.condition)] : '';
    const operands = [...(this.options.implied ? [this.options.implied] : []), ...texts.reverse()].join(', ');
    return `${this.mnemonic.replace('{cc}', condition)} ${operands}`.replace(' * ', ' *').trimEnd();
  }

  private extensionBits(code: MachineCode, inst: Inst): number {
    let bits = this.opcode.isWide ? REX_W : 0;
    if (isExtended(code, inst, this.reg)) bits |= REX_R;
    if (isExtended(code, inst, this.rm) || isExtended(code, inst, this.inOpcode)) bits |= REX_B;
    if (this.isMemory && isExtended(code, inst, this.rm + Memory.Index)) bits |= REX_X;
    return bits;
  }

  private encodePrefixes(out: CodeBuffer, code: MachineCode, inst: Inst): void {
    const { prefixes, bytes } = this.opcode;
    for (let index = 0; index < prefixes.length; index++) out.u8(prefixes[index]);
    let rex = this.extensionBits(code, inst);
    // Without a REX prefix, the byte registers from 4 up are `ah` to `bh`.
    for (const place of this.byteRegisters) if (code.operand(inst, place) >= RSP) rex |= REX;
    if (rex !== 0) out.u8(REX | rex);
    for (let index = 0; index < bytes.length - 1; index++) out.u8(bytes[index]);
  }

  private encodeVex(out: CodeBuffer, code: MachineCode, inst: Inst): void {
    const { prefixes, bytes, isWide } = this.opcode;
    const extra = this.vex >= 0 ? encodingOf(code.operand(inst, this.vex)) : 0;
    out.u8(0xc4);
    out.u8(
      ((~this.extensionBits(code, inst) & 7) << 5) | (bytes.length > 2 ? VEX_MAPS.indexOf(bytes[1]) : 1),
    );
    out.u8((isWide ? 0x80 : 0) | ((~extra & 15) << 3) | VEX_PREFIXES.indexOf(prefixes[0] ?? 0));
  }
}

function isExtended(code: MachineCode, inst: Inst, place: number): boolean {
  return place >= 0 && code.operand(inst, place) !== NO_REG && encodingOf(code.operand(inst, place)) >= 8;
}
