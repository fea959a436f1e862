/** An object meets other compilers' code, so a value whose place they may not agree on must stay within it. */
import {
  type Body,
  describeType,
  type FunctionSymbol,
  type Instruction,
  isFinal,
  isInternal,
  type Module,
  OPCODES,
  type Position,
  referencesOf,
  symbolUses,
  type Type,
} from '@muster/core-ir';
import type { Legality } from '../legalise/legality.js';
import type { Classification } from '../target/classification.js';

function isAddressTaken(module: Module, symbol: FunctionSymbol): boolean {
  const takes = (body: Body): boolean =>
    symbolUses(body).some(
      (value) =>
        body.symbol(value) === symbol &&
        body
          .uses(value)
          .some((use) => body.useIndex(use) !== 0 || !OPCODES[body.op(body.user(use))].form.endsWith('call')),
    );
  return [...module.liveSymbols()].some((other) =>
    other.kind === 'function' ? other.body && takes(other.body) : [...referencesOf(other)].includes(symbol),
  );
}

function refuse({ module, context }: Legality, position: Position, type: Type): void {
  const kind = module.types.leaves(type).some((leaf) => module.types.isVector(leaf)) ? 'vector' : 'aggregate';
  context.diagnostics.error(
    position,
    `the ${kind} ${describeType(module.types, type)} cannot pass to or from outside code: on this processor, compilers differ on where it goes`,
    { hint: 'pass it through a pointer, or make the function internal' },
  );
}

function isObject({ context }: Legality): boolean {
  return (context.options.destination ?? 'object') === 'object';
}

export function refuseDisputedEntry(
  { owner, module }: Body,
  { disputed }: Classification,
  legality: Legality,
): void {
  if (disputed !== undefined && isObject(legality) && (!isInternal(owner) || isAddressTaken(module, owner)))
    refuse(legality, owner.position, disputed);
}

export function refuseDisputedCall(
  body: Body,
  call: Instruction,
  { disputed }: Classification,
  legality: Legality,
): void {
  if (disputed === undefined || !isObject(legality)) return;
  const callee = body.callee(call);
  if (!callee || !isFinal(callee)) refuse(legality, body.position(call), disputed);
}
