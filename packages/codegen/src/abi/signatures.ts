import { type Convention, type Passing, type Type, type TypeInfo, Types } from '@muster/core-ir';
import { alignUp } from '@muster/core-ir/internal';
import type { Legality } from '../legalise/legality.js';
import type { Reg } from '../machine/registers.js';
import type { CallingConvention, ValueRole } from '../target/convention.js';
import { type ArgumentPlace, LocationAssigner, resultRegisters } from './locations.js';

/** How a signature's values travel under a convention. */
export interface Adaptation {
  /** With the types that travel, and first the pointer for the results if there is one. */
  readonly signature: Type;
  readonly isUnchanged: boolean;
  /** A struct of the results, if they go through a hidden pointer. */
  readonly resultArea: Type | undefined;
  /** The index of the parameter that the function also returns, or -1. */
  readonly returnedParam: number;
  /** The type of a value that must not pass to or from another compiler's code, if it has one. */
  readonly disputed: Type | undefined;
}

/** Where the values of an adapted signature go. */
export interface Placement {
  readonly params: readonly ArgumentPlace[];
  readonly results: readonly Reg[];
  readonly stackBytes: number;
  /** What the stack arguments ask of the stack pointer, which can be more than the stack's own alignment. */
  readonly stackAlign: number;
  readonly poppedBytes: number;
  readonly integersTaken: number;
  readonly floatsTaken: number;
}

function roleIn(signature: TypeInfo, isResult: boolean): ValueRole {
  return { isResult, isVariadic: signature.fixedCount >= 0, signature };
}

/** Works out, once for each signature of a module, what the conventions make of it. */
export class Signatures {
  private readonly adaptations: Record<Convention, Map<Type, Adaptation>> = {
    c: new Map(),
    managed: new Map(),
  };
  private readonly placements: Record<Convention, Map<Type, Placement>> = {
    c: new Map(),
    managed: new Map(),
  };

  constructor(readonly legality: Legality) {}

  adaptation(name: Convention, signature: Type): Adaptation {
    const known = this.adaptations[name].get(signature) ?? this.adapt(name, signature);
    this.adaptations[name].set(signature, known);
    return known;
  }

  placement(name: Convention, adapted: Type): Placement {
    const known =
      this.placements[name].get(adapted) ?? this.place(this.legality.isa.conventions[name], adapted);
    this.placements[name].set(adapted, known);
    return known;
  }

  /** Whether a value of a C signature travels as a struct of its members, each converted. */
  isRegrouped(signature: Type, type: Type, isResult: boolean): boolean {
    const { module, isa } = this.legality;
    return (
      !module.types.isVector(type) &&
      this.goesApart(isa.conventions.c, type, roleIn(module.types.info(signature), isResult))
    );
  }

  private goesApart({ memberwise }: CallingConvention, type: Type, role: ValueRole): boolean {
    const { module } = this.legality;
    if (!memberwise || !role.signature.memberwise || !module.types.isAggregate(type)) return false;
    return !memberwise.keepsWhole?.(module, type, role);
  }

  private travelType(name: Convention, type: Type, role: ValueRole): Type | 'memory' {
    const { module, isa } = this.legality;
    const { types } = module;
    const convention = isa.conventions[name];
    const widened = (each: Type): Type =>
      name === 'c' && types.isInt(each) && types.bits(each) < 32 ? Types.i32 : each;
    if (!this.goesApart(convention, type, role))
      return convention.coerce?.(module, widened(type), role) ?? widened(type);
    const members = types
      .leaves(type)
      .map((leaf) => convention.memberwise?.member(module, widened(leaf), role) ?? leaf);
    return types.isVector(type) ? members[0] : types.struct(members);
  }

  private adapt(name: Convention, original: Type): Adaptation {
    const { types, layout } = this.legality.module;
    const convention = this.legality.isa.conventions[name];
    const info = types.info(original);
    const isVariadic = info.fixedCount >= 0;
    const passing: (Passing | undefined)[] = info.fields.map((_, index) => info.passing[index]);
    const params = info.fields.map((type, index) => {
      const travels = this.travelType(name, type, roleIn(info, false));
      if (travels === 'memory')
        passing[index] = { byValue: { size: layout.size(type), align: layout.align(type) } };
      return travels === 'memory' ? Types.ptr : travels;
    });
    const travelling = info.results.map((type) => this.travelType(name, type, roleIn(info, true)));
    const fits =
      !travelling.includes('memory') &&
      resultRegisters(this.legality, convention, travelling as Type[], info.memberwise);
    if (!fits) {
      params.unshift(Types.ptr);
      passing.unshift({ structReturn: true });
    }
    const returnedParam = convention.returnsResultPointer
      ? passing.findIndex((each) => each?.structReturn)
      : -1;
    const results = returnedParam >= 0 ? [Types.ptr] : fits ? (travelling as Type[]) : [];
    const fixedCount = isVariadic && !fits ? info.fixedCount + 1 : info.fixedCount;
    const signature = types.signature(params, results, {
      fixedCount,
      passing,
      resultExtend: info.resultExtend,
      memberwise: info.memberwise,
    });
    const resultArea = fits ? undefined : types.struct(info.results);
    const disputedAmong = (list: readonly Type[], isResult: boolean): Type | undefined =>
      list.find(
        (type) =>
          types.isAggregate(type) &&
          convention.isDisputed?.(this.legality.module, type, roleIn(info, isResult)),
      );
    const disputed = disputedAmong(info.fields, false) ?? disputedAmong(info.results, true);
    return { signature, isUnchanged: signature === original, resultArea, returnedParam, disputed };
  }

  private place(convention: CallingConvention, adapted: Type): Placement {
    const { legality } = this;
    const info = legality.module.types.info(adapted);
    const assigner = new LocationAssigner(
      legality,
      convention,
      (info.fixedCount >= 0 && convention.variadicArguments) || convention.arguments,
    );
    const params = info.fields.map((type, index) =>
      this.goesApart(convention, type, roleIn(info, false))
        ? assigner.placeApart(type)
        : assigner.place(type, info.passing[index]),
    );
    const popsAll = convention.calleePops === 'everything';
    const stackBytes = popsAll
      ? alignUp(assigner.stackBytes, legality.isa.frames.stackAlign)
      : assigner.stackBytes;
    const popsPointer = convention.calleePops === 'result-pointer' && info.passing[0]?.structReturn;
    return {
      params,
      results: resultRegisters(legality, convention, info.results, info.memberwise) as Reg[],
      stackBytes,
      stackAlign: assigner.stackAlign,
      poppedBytes: popsAll ? stackBytes : popsPointer ? legality.wordBits / 8 : 0,
      integersTaken: assigner.integersTaken,
      floatsTaken: assigner.floatsTaken,
    };
  }
}
