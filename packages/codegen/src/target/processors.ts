import {
  type Features,
  type FunctionSymbol,
  featuresOf,
  type Module,
  type PassContext,
} from '@muster/core-ir';

/** A processor that some of a module's functions name. */
export interface NamedProcessor {
  readonly cpu: string | undefined;
  readonly features: Features;
  /** Reports a problem at the first of those functions. */
  refuse(problem: string, hint?: string): void;
}

/** What a back end makes of each processor that a module's functions name. */
export class Processors<Variant> {
  readonly named: readonly NamedProcessor[];
  private readonly byKey = new Map<string, NamedProcessor>();
  private readonly variants = new Map<string, Variant>();

  constructor(module: Module, { diagnostics }: PassContext) {
    for (const { owner } of module.bodies()) {
      const key = keyOf(owner);
      if (key === undefined || this.byKey.has(key)) continue;
      this.byKey.set(key, {
        cpu: owner.attributes.cpu,
        features: featuresOf(owner.attributes),
        refuse: (problem, hint) => diagnostics.error(owner.position, `@${owner.name} ${problem}`, { hint }),
      });
    }
    this.named = [...this.byKey.values()];
  }

  /** Decides on each processor once. */
  resolve(variantOf: (processor: NamedProcessor) => Variant): Variant[] {
    for (const [key, processor] of this.byKey) this.variants.set(key, variantOf(processor));
    return [...this.variants.values()];
  }

  /** Nothing for a function that names no processor. */
  of(owner: FunctionSymbol): Variant | undefined {
    const key = keyOf(owner);
    return key === undefined ? undefined : this.variants.get(key);
  }
}

function keyOf({ attributes: { cpu, features } }: FunctionSymbol): string | undefined {
  return cpu === undefined && features === undefined ? undefined : `${cpu} ${features}`;
}

/** Refuses each feature that is switched on and is not known to be honoured or harmless. */
export function refuseUnknownFeatures({ features, refuse }: NamedProcessor, known: RegExp): void {
  for (const [feature, isOn] of features)
    if (isOn && !known.test(feature)) refuse(`asks for the feature ${feature}, which is not supported`);
}
