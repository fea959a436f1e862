/** Classifies a signature by the fields of a `CallingConvention`: first what each value travels as, and then where. */
import { describeType, type Module, type Type, type TypeInfo, Types } from '@muster/core-ir';
import { alignUp } from '@muster/core-ir/internal';
import type { Classification, Classifier, Travel } from '../target/classification.js';
import type { CallingConvention, ValueRole } from '../target/convention.js';
import { LocationAssigner } from './locations.js';
import type { RegisterLegality } from './register-legality.js';

type Guise = Pick<Travel, 'way' | 'type'>;

const COPY: Guise = { way: 'copy', type: Types.ptr };

export class StandardClassifier implements Classifier {
  readonly module: Module;

  /** `widens` says that integers travel in 32 bits or more, extended as the signature says. */
  constructor(
    private readonly legality: RegisterLegality,
    private readonly convention: CallingConvention,
    private readonly signature: TypeInfo,
    private readonly widens: boolean,
  ) {
    this.module = legality.module;
  }

  partsOf(type: Type): Type[] {
    return this.legality.partsOf(type);
  }

  assigner(): LocationAssigner {
    const { convention, signature } = this;
    const sequence = (signature.fixedCount >= 0 && convention.variadicArguments) || convention.arguments;
    return new LocationAssigner(this.legality, convention, sequence);
  }

  standard(): Classification {
    const { convention, signature } = this;
    const assigner = this.assigner();
    const results = this.resultsInRegisters(signature.results.map((type) => this.guiseOf(type, true)));
    const resultPointer = results ? undefined : assigner.place(Types.ptr).locations[0];
    const params = signature.fields.map((_, index) => this.placeParam(assigner, index));
    const hasPointer = !results || signature.passing.some((each) => each?.structReturn);
    const returnsPointer = hasPointer && convention.returnsResultPointer;
    return {
      params,
      results: results ?? [],
      resultPointer,
      returnedPointer: returnsPointer ? convention.results.integer[0] : undefined,
      ...this.stackUse(assigner.stackBytes, !results || signature.passing[0]?.structReturn === true),
      stackAlign: assigner.stackAlign,
      integersTaken: assigner.integersTaken,
      floatsTaken: assigner.floatsTaken,
      disputed: this.disputedAmong(signature.fields, false) ?? this.disputedAmong(signature.results, true),
    };
  }

  private role(isResult: boolean): ValueRole {
    const { signature } = this;
    return { isResult, isVariadic: signature.fixedCount >= 0, signature };
  }

  private goesApart(type: Type, isResult: boolean): boolean {
    const { memberwise } = this.convention;
    if (!memberwise || !this.signature.memberwise || !this.module.types.isAggregate(type)) return false;
    return !memberwise.keepsWhole?.(this.module, type, this.role(isResult));
  }

  private widened(type: Type): Type {
    const { types } = this.module;
    return this.widens && types.isInt(type) && types.bits(type) < 32 ? Types.i32 : type;
  }

  private guiseOf(own: Type, isResult: boolean): Guise {
    const { module, convention } = this;
    const { types } = module;
    const role = this.role(isResult);
    if (!this.goesApart(own, isResult)) {
      const type = convention.coerce?.(module, this.widened(own), role) ?? this.widened(own);
      if (type === 'memory') return COPY;
      if (types.kind(type) === 'packed' && !this.legality.isLegal(type))
        throw new Error(`coerce() gave ${describeType(types, type)}, which is not among the legalTypes`);
      return { way: 'value', type };
    }
    const members = types
      .leaves(own)
      .map((leaf) => convention.memberwise?.member(module, this.widened(leaf), role) ?? leaf);
    return types.isVector(own)
      ? { way: 'value', type: members[0] }
      : { way: 'members', type: types.struct(members) };
  }

  private placeParam(assigner: LocationAssigner, index: number): Travel {
    const { layout } = this.module;
    const own = this.signature.fields[index];
    const passing = this.signature.passing[index];
    const guise = passing?.byValue ? COPY : this.guiseOf(own, false);
    if (guise === COPY) {
      const byValue = passing?.byValue ?? { size: layout.size(own), align: layout.align(own) };
      return { ...guise, ...assigner.place(guise.type, { byValue }) };
    }
    const isApart = this.goesApart(guise.type, false);
    return { ...guise, ...(isApart ? assigner.placeApart(guise.type) : assigner.place(guise.type)) };
  }

  /** Gives nothing unless all the results fit. */
  private resultsInRegisters(guises: readonly Guise[]): Travel[] | undefined {
    if (guises.includes(COPY)) return undefined;
    const { convention } = this;
    const sequence = (this.signature.memberwise && convention.memberwise?.results) || convention.results;
    const assigner = new LocationAssigner(this.legality, { ...convention, grouping: 'apart' }, sequence);
    const results = guises.map((guise) => ({ ...guise, ...assigner.place(guise.type) }));
    return assigner.stackBytes === 0 ? results : undefined;
  }

  private stackUse(bytes: number, isPointerFirst: boolean): { stackBytes: number; poppedBytes: number } {
    const { calleePops } = this.convention;
    const aligned = alignUp(bytes, this.legality.can.stackAlign);
    if (calleePops === 'everything') return { stackBytes: aligned, poppedBytes: aligned };
    const popsPointer = calleePops === 'result-pointer' && isPointerFirst;
    return { stackBytes: bytes, poppedBytes: popsPointer ? this.legality.wordBits / 8 : 0 };
  }

  private disputedAmong(list: readonly Type[], isResult: boolean): Type | undefined {
    const { module, convention } = this;
    return list.find(
      (type) => module.types.isAggregate(type) && convention.isDisputed?.(module, type, this.role(isResult)),
    );
  }
}
