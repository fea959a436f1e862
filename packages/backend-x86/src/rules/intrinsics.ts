import { intrinsic, NO_REG, type Reg, Role, type Rule, rule, type Selector } from '@muster/codegen';
import { Op, Types, type Value } from '@muster/core-ir';
import { Cc } from '../encoding/conditions.js';
import { type EncodingOptions, ROUNDING_NAMES } from '../encoding/encoder.js';
import type { Form } from '../encoding/forms.js';
import { type Field, parseField } from '../encoding/notation.js';
import type { FixedRegister, X86Intrinsic } from '../hardware/extension.js';
import type { Mode } from '../hardware/mode.js';
import { RAX, RCX, RDX } from '../hardware/registers.js';
import type { Table } from '../instructions/table.js';

const FIXED: Readonly<Record<FixedRegister, Reg>> = { eax: RAX, ecx: RCX, edx: RDX };
const CURRENT_MODE = 4;

function fieldsOf({ fields }: X86Intrinsic): string[] {
  return fields === '' ? [] : fields.split(' ');
}

/** Whether a CPU has an intrinsic's instruction, and registers for its operands. */
export function isAvailable({ features, is64, vectorBits }: Mode, row: X86Intrinsic): boolean {
  const fits = ({ isXmm, bits }: Field): boolean => !isXmm || bits <= vectorBits;
  const isHeld = fieldsOf(row).every((text) => fits(parseField(text, 128)));
  return row.features.every((feature) => features.has(feature)) && isHeld && (is64 || !row.hasWideIntegers);
}

/** The forms that one call may need differ in their mask and their rounding. */
export interface Variant {
  readonly masking: 'none' | 'merging' | 'zeroing';
  readonly rounding: EncodingOptions['rounding'];
}

export function formOf(t: Table, row: X86Intrinsic, { masking, rounding }: Variant): Form {
  const written = masking === 'merging' ? row.fields : row.fields.replace(/^\+(\w+ kmask)/, '=$1');
  const fields = masking === 'none' ? written.replace(' kmask', '') : written;
  const isFixed = row.inputs !== undefined || row.outputs !== undefined;
  return t.make.form(row.mnemonic, row.opcode, fields, {
    zeroing: masking === 'zeroing',
    rounding,
    // With a memory operand, the bit that asks for rounding would ask for a broadcast.
    isPacked: rounding !== undefined,
    flags: row.givesZeroFlag ? 'writes' : undefined,
    uses: Object.keys(row.inputs ?? {}).map((name) => FIXED[name as FixedRegister]),
    defines: row.outputs?.map((name) => FIXED[name]) ?? [],
    barrier: isFixed,
  });
}

class IntrinsicSelection {
  private readonly forms = new Map<string, Form>();

  constructor(
    private readonly t: Table,
    private readonly row: X86Intrinsic,
  ) {}

  emit(s: Selector, call: Value, out: Reg): void {
    const { t, row } = this;
    const variant = this.variantOf(s, call);
    const key = `${variant.masking} ${variant.rounding}`;
    const form = this.forms.get(key) ?? formOf(t, row, variant);
    this.forms.set(key, form);
    const skipped = fieldsOf(row).includes('kmask')
      ? { none: 2, zeroing: 1, merging: 0 }[variant.masking]
      : 0;
    const values = row.operands.slice(skipped).map((index) => s.body.arg(call, index));
    const fields = t.facts.get(form.r)?.encoding.fields as readonly Field[];
    const result = fields[0]?.isMask && fields[0].role === Role.DEF ? s.temporary(Types.laneMask) : out;
    const operands = fields.map((field) =>
      field.role === Role.DEF ? result : this.operand(s, field, values.shift() as Value, out),
    );
    this.setInputs(s, call);
    s.emitWith(form.r, operands);
    this.takeResult(s, call, result, out);
  }

  private variantOf({ body }: Selector, call: Value): Variant {
    const { row } = this;
    const place = row.rounding ?? row.suppression;
    const mode = place === undefined ? CURRENT_MODE : body.lowHalf(body.arg(call, place));
    const embedded = row.rounding === undefined ? 'sae' : ROUNDING_NAMES[mode & 3];
    const rounding = mode === CURRENT_MODE ? undefined : embedded;
    const [kept, mask] = row.operands.map((index) => body.arg(call, index));
    if (!fieldsOf(row).includes('kmask')) return { masking: 'none', rounding };
    // A narrow constant has been zero-extended by now.
    const allSet = body.bigConstant(
      body.type(mask),
      (1n << BigInt(body.types.bits(body.intrinsic(call).params[row.operands[1]]))) - 1n,
    );
    if (mask === allSet) return { masking: 'none', rounding };
    return {
      masking: body.isConstantEqual(kept, 0) || body.op(kept) === Op.UNDEF ? 'zeroing' : 'merging',
      rounding,
    };
  }

  /** `kmovw` is in every CPU that has masks; the wider moves come with the wider masks. */
  private maskMove(s: Selector, value: Value, way: 'in' | 'out'): Form {
    const usual = this.t.mode.features.has('avx512bw') ? 'd' : 'w';
    return this.t.vectors.form(`kmov${s.body.type(value) === Types.i64 ? 'q' : usual}.${way}`);
  }

  private operand(s: Selector, field: Field, value: Value, out: Reg): number {
    if (field.kind === 'immediate') return s.number(value);
    if (field.role === Role.MODIFY) {
      s.copyValue(out, value);
      return out;
    }
    if (!field.isMask) return s.use(value);
    const mask = s.temporary(Types.laneMask);
    s.emit(this.maskMove(s, value, 'in').r, mask, s.use(value));
    return mask;
  }

  private setInputs(s: Selector, call: Value): void {
    for (const [name, source] of Object.entries(this.row.inputs ?? {})) {
      const temporary = s.temporary(Types.i32);
      s.copyValue(temporary, source === 'zero' ? s.body.constant(Types.i32, 0) : s.body.arg(call, source));
      s.copy(FIXED[name as FixedRegister], temporary);
    }
  }

  private takeResult(s: Selector, call: Value, result: Reg, out: Reg): void {
    const { t, row } = this;
    if (result !== out) s.emit(this.maskMove(s, call, 'out').r, out, result);
    if (row.outputs && out !== NO_REG) s.copy(out, FIXED[row.outputs[0]]);
    if (!row.givesZeroFlag) return;
    s.emit(t.constant[32].r, out, 0);
    s.emit(t.setcc.r, out, Cc.e);
  }
}

/** The rules for the intrinsics that plugins have given instructions. */
export function intrinsicRules(t: Table, rows: readonly X86Intrinsic[]): Rule[] {
  return rows
    .filter((row) => isAvailable(t.mode, row))
    .map((row) => {
      const selection = new IntrinsicSelection(t, row);
      return rule(Types.void, intrinsic(row.name), (s, m) => selection.emit(s, m.root, m.out));
    });
}
