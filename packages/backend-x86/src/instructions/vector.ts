import type { Form, RowMaker } from '../encoding/forms.js';
import { type VectorBits, type VectorLine, vectorLines } from './vector-lines.js';

/** A line at one width, in the encoding that the CPU calls for. */
export interface VectorForm extends Form {
  readonly commutes: boolean;
  /** What the address of its memory form must be a multiple of. */
  readonly align: number;
}

/** The fields of the form without VEX, which has no operand in `vvvv`. */
function legacyFields(fields: string): string {
  return fields.replace(/^=xvexv xrv/, '+xrv').replace(/^=(xv?) xvexv?/, '+$1');
}

const WIDTHS: readonly VectorBits[] = [128, 256, 512];

/** The vector instructions. The table is written out when it is first asked, and a line's rows when they are. */
export class VectorInstructions {
  private lines: ReadonlyMap<string, VectorLine> | undefined;
  private readonly forms: VectorForm[] = [];
  private readonly ids = new Map<string, number>();
  private readonly names: string[] = [];

  constructor(private readonly make: RowMaker) {}

  /** A number for a line at a width, which `byId` takes. */
  idOf(name: string, bits: number): number {
    const key = `${name} ${bits}`;
    const known = this.ids.get(key);
    if (known !== undefined) return known;
    this.ids.set(key, this.forms.length);
    this.names.push(name);
    return this.forms.push(this.define(name, bits)) - 1;
  }

  byId(id: number): VectorForm {
    return this.forms[id];
  }

  nameOf(id: number): string {
    return this.names[id];
  }

  form(name: string, bits = 128): VectorForm {
    return this.forms[this.idOf(name, bits)];
  }

  /** Makes the rows of every line that the mode can encode, for the test of the encoder. */
  defineAll(): void {
    const { features, is64, vectorBits } = this.make.mode;
    for (const [name, { opcode, fields, least = 128, most = 512 }] of this.table()) {
      const needs = opcode.startsWith('EVEX') || name.startsWith('k') ? 'avx512f' : 'avx2';
      if ((opcode.includes('VEX') && !features.has(needs)) || (!is64 && /r[rm]?64/.test(fields))) continue;
      for (const bits of WIDTHS)
        if (bits >= least && bits <= Math.min(most, vectorBits)) this.idOf(name, bits);
    }
  }

  private table(): ReadonlyMap<string, VectorLine> {
    this.lines ??= vectorLines();
    return this.lines;
  }

  private define(name: string, bits: number): VectorForm {
    const entry = this.table().get(name);
    if (!entry || bits < (entry.least ?? 128) || bits > (entry.most ?? 512))
      throw new Error(`x86 has no ${name} of ${bits} bits`);
    const { opcode, fields, commutes = false, rematerialisable = false } = entry;
    const isEvex = bits === 512 || opcode.startsWith('EVEX');
    const isLegacy = !isEvex && !opcode.startsWith('VEX') && !this.make.mode.features.has('avx2');
    const bare = opcode.replace(/^E?VEX /, '').replace('EW ', isEvex ? 'W ' : '');
    const stem = (isEvex ? entry.evexMnemonic : undefined) ?? entry.mnemonic ?? name;
    const form = this.make.form(
      isLegacy || stem.startsWith('k') ? stem : `v${stem}`,
      isLegacy ? bare : `${isEvex ? 'EVEX' : 'VEX'} L${bits} ${bare}`,
      isLegacy ? legacyFields(fields) : fields,
      { rematerialisable },
      bits,
    );
    const align = isLegacy && !entry.isUnaligned && fields.includes('xmv') ? 16 : 1;
    return { r: form.r, m: form.m, commutes, align };
  }
}
