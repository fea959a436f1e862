const NAMES = ['eq', 'ne', 'hs', 'lo', 'mi', 'pl', 'vs', 'vc', 'hi', 'ls', 'ge', 'lt', 'gt', 'le'] as const;

/** The architecture's number plus one, so that 0 can mean "always", as the kit's predicates want. */
export type Condition = number;

export const ALWAYS: Condition = 0;
export const Cond = Object.fromEntries(NAMES.map((name, index) => [name, index + 1])) as Readonly<
  Record<(typeof NAMES)[number], Condition>
>;

export function inverse(condition: Condition): Condition {
  return ((condition - 1) ^ 1) + 1;
}

/** The number in an instruction's field; -1 for what is no condition. */
export function conditionField(condition: Condition): number {
  return condition >= 1 && condition <= NAMES.length ? condition - 1 : -1;
}

export function conditionName(condition: Condition): string {
  return NAMES[condition - 1] ?? '';
}
