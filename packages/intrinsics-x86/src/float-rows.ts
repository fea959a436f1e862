import type { Feature } from '@muster/backend-x86/extension';
import { Effect, Op, Term, Types } from '@muster/core-ir';
import * as meaning from './float-meanings.js';
import { Format } from './format.js';
import { conditionsOf, featuresAt, maskFor } from './mask-rows.js';
import * as rounded from './rounding.js';
import { type Call, type Parameter, type Row, type Shape, VECTOR_BITS } from './row.js';

const CURRENT_MODE = 4;
const ROUNDING: Parameter = { immediate: [CURRENT_MODE, 8, 9, 10, 11] };
const SUPPRESSION: Parameter = { immediate: [CURRENT_MODE, 8] };

interface Precision {
  readonly letter: 's' | 'd';
  readonly lane: 'f32' | 'f64';
  readonly bits: number;
}

const SINGLE: Precision = { letter: 's', lane: 'f32', bits: 32 };
const DOUBLE: Precision = { letter: 'd', lane: 'f64', bits: 64 };

/** The instructions that work on the lowest lane, and take the others from their first source. */
interface ScalarFamily {
  /** `{}` is `ss` or `sd`. */
  readonly name: string;
  readonly builtin: string;
  readonly mnemonic: string;
  readonly opcodes: readonly [single: string, double: string];
  /** The operands after `a` and `b`. */
  readonly rest: readonly Role[];
  readonly maxControl?: number;
  readonly feature?: Feature;
  readonly effects?: number;
  /** Gets the rounding mode as its control, if it has one. */
  readonly meaning: meaning.Meaning;
}

type Role = 'passthru' | 'mask' | 'control' | 'rounding' | 'suppression';

const MASKED: readonly Role[] = ['passthru', 'mask'];

function modeOf(rounding: number): rounded.Mode {
  return rounding === CURRENT_MODE ? rounded.Mode.Nearest : rounding & 3;
}

/** Reads and replaces the lowest lane, as a pattern. */
class LowestLane {
  readonly format: Format;
  private readonly whole: Format;

  constructor(private readonly call: Call) {
    const { types } = call.emit.body;
    this.format = new Format(types, types.lane(call.result));
    this.whole = new Format(types, call.result);
  }

  of(vector: Term): Term {
    const { emit } = this.call;
    return new Term(emit, emit.lane(this.whole.patternOf(vector).value, 0));
  }

  replaced(vector: Term, lane: Term): Term {
    const { emit } = this.call;
    const [lanes, index] = [this.whole.patternOf(vector).value, emit.body.constant(Types.i32, 0)];
    const inserted = emit.instruction(Op.INSERTELEMENT, this.whole.pattern, lanes, index, lane.value);
    return this.whole.float(new Term(emit, inserted));
  }
}

function scalarRow(family: ScalarFamily, { letter, lane, bits }: Precision): Row {
  const vector: Shape = [128 / bits, lane];
  const placeOf = (role: Role): number | undefined =>
    family.rest.includes(role) ? 2 + family.rest.indexOf(role) : undefined;
  const [passthru, mask] = MASKED.map(placeOf) as number[];
  const [control, rounding] = [placeOf('control'), placeOf('rounding')];
  const parameters: Record<Role, Parameter> = {
    passthru: vector,
    mask: 'i8',
    control: { immediate: { min: 0, max: family.maxControl ?? 0 } },
    rounding: ROUNDING,
    suppression: SUPPRESSION,
  };
  const named = (text: string): string => text.replace('{}', `s${letter}`);
  return {
    name: `avx512.${named(family.name)}`,
    builtin: named(family.builtin),
    params: [vector, vector, ...family.rest.map((role) => parameters[role])],
    result: vector,
    effects: family.effects ?? Effect.READS,
    native: {
      features: [family.feature ?? 'avx512f'],
      mnemonic: named(family.mnemonic),
      opcode: `EVEX ${bits === 32 ? family.opcodes[0] : `W ${family.opcodes[1]}`} /r`,
      fields: `+x kmask xvex xm${bits}${control === undefined ? '' : ' i8'}`,
      operands: [passthru, mask, 0, 1, ...(control === undefined ? [] : [control])],
      rounding,
      suppression: placeOf('suppression'),
    },
    portable(call) {
      const { operands, constant } = call;
      const lowest = new LowestLane(call);
      const mode = rounding === undefined ? 0 : modeOf(constant(rounding));
      const [a, b, kept] = [0, 1, passthru].map((index) => lowest.of(operands[index]));
      const result = family.meaning(lowest.format, control === undefined ? mode : constant(control), a, b);
      return lowest.replaced(operands[0], operands[mask].to(Types.i1).pick(result, kept));
    },
  };
}

function arithmetic(stem: string, byte: string, last: Role, operation: meaning.Meaning): ScalarFamily {
  return {
    name: `mask.${stem}.{}.round`,
    builtin: `${stem}{}_round`,
    mnemonic: `v${stem}{}`,
    opcodes: [`F3 0F ${byte}`, `F2 0F ${byte}`],
    rest: [...MASKED, last],
    meaning: operation,
  };
}

function controlled(
  stem: string,
  builtin: string,
  maxControl: number,
  operation: meaning.Meaning,
  ...bytes: string[]
): ScalarFamily {
  return {
    name: `mask.${stem}.{}`,
    builtin,
    mnemonic: `v${stem}{}`,
    opcodes: [`66 0F3A ${bytes[0]}`, `66 0F3A ${bytes.at(-1)}`],
    rest: [...MASKED, 'control', 'suppression'],
    maxControl,
    meaning: operation,
  };
}

function estimate(stem: string, byte: string, operation: meaning.Meaning): ScalarFamily {
  const opcode = `66 0F38 ${byte}`;
  const names = { name: `${stem}.{}`, builtin: `${stem}{}`, mnemonic: `v${stem}{}` };
  return { ...names, opcodes: [opcode, opcode], rest: MASKED, meaning: operation };
}

function closeEstimate(stem: string, byte: string, operation: meaning.Meaning): ScalarFamily {
  return {
    ...estimate(stem, byte, meaning.withoutSubnormals(operation)),
    builtin: `${stem}{}_round`,
    rest: [...MASKED, 'suppression'],
    feature: 'avx512er',
    effects: Effect.NONE,
  };
}

function scalarFamilies(): ScalarFamily[] {
  return [
    arithmetic('add', '58', 'rounding', rounded.add),
    arithmetic('sub', '5C', 'rounding', rounded.subtract),
    arithmetic('mul', '59', 'rounding', rounded.multiply),
    arithmetic('div', '5E', 'rounding', rounded.divide),
    arithmetic('min', '5D', 'suppression', meaning.extremum(Op.FOLT)),
    arithmetic('max', '5F', 'suppression', meaning.extremum(Op.FOGT)),
    { ...arithmetic('sqrt', '51', 'rounding', rounded.squareRoot), name: 'mask.sqrt.{}' },
    controlled('rndscale', 'rndscale{}_round', 255, meaning.roundToScale, '0A', '0B'),
    { ...controlled('range', 'range{}128_round', 15, meaning.range, '51'), feature: 'avx512dq' },
    { ...controlled('reduce', 'reduce{}', 255, meaning.reduce, '57'), feature: 'avx512dq' },
    {
      ...controlled('getmant', 'getmant{}_round', 15, meaning.mantissa, '27'),
      rest: ['control', ...MASKED, 'suppression'],
    },
    estimate('rcp14', '4D', meaning.reciprocal),
    estimate('rsqrt14', '4F', meaning.reciprocalRoot),
    closeEstimate('rcp28', 'CB', meaning.reciprocal),
    closeEstimate('rsqrt28', 'CD', meaning.reciprocalRoot),
  ];
}

function packedEstimates(
  stem: string,
  byte: string,
  operation: meaning.Meaning,
  precision: Precision,
): Row[] {
  const { letter, lane } = precision;
  return VECTOR_BITS.map((bits) => {
    const vector: Shape = [bits / precision.bits, lane];
    return {
      name: `avx512.${stem}.p${letter}.${bits}`,
      builtin: `${stem}p${letter}${bits}_mask`,
      params: [vector, vector, maskFor(vector[0])],
      result: vector,
      effects: Effect.READS,
      native: {
        features: featuresAt(bits, 'avx512f'),
        mnemonic: `v${stem}p${letter}`,
        opcode: `EVEX L${bits} 66 ${precision === DOUBLE ? 'W ' : ''}0F38 ${byte} /r`,
        fields: `+x${bits} kmask xm${bits}`,
        operands: [1, 2, 0],
      },
      portable({ emit, operands: [source, passthru, mask], result }) {
        const format = new Format(emit.body.types, result);
        const x = format.patternOf(source);
        const conditions = conditionsOf(mask, format.types, result);
        return format.float(conditions.pick(operation(format, 0, x, x), format.patternOf(passthru)));
      },
    };
  });
}

const FROM_INTEGER: Row = {
  name: 'avx512.cvtsi2sd64',
  builtin: 'cvtsi2sd64',
  params: [[2, 'f64'], 'i64', ROUNDING],
  result: [2, 'f64'],
  effects: Effect.READS,
  native: {
    features: ['avx512f'],
    mnemonic: 'vcvtsi2sd',
    opcode: 'EVEX F2 W 0F 2A /r',
    fields: '=x xvex rr64',
    operands: [0, 1],
    rounding: 2,
  },
  portable(call) {
    const [vector, integer] = call.operands;
    const lowest = new LowestLane(call);
    return lowest.replaced(
      vector,
      rounded.fromInteger(lowest.format, modeOf(call.constant(2)), integer, integer),
    );
  },
};

export function floatRows(): Row[] {
  const rowsAt = (precision: Precision): Row[] => [
    ...scalarFamilies().map((family) => scalarRow(family, precision)),
    ...packedEstimates('rcp14', '4C', meaning.reciprocal, precision),
    ...packedEstimates('rsqrt14', '4E', meaning.reciprocalRoot, precision),
  ];
  return [FROM_INTEGER, ...rowsAt(SINGLE), ...rowsAt(DOUBLE)];
}
