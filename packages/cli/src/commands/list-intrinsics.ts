import {
  type Compiler,
  describeType,
  INTRINSICS,
  type IntrinsicDefinition,
  type Machine,
  type Module,
} from '@muster/core-ir';
import { print } from '../terminal/streams.js';

/** Those that plugins add to Mu's own common instructions, whose names start with `uvm.`. */
export function addedIntrinsics({ services }: Pick<Compiler, 'services'>): IntrinsicDefinition[] {
  return services
    .all(INTRINSICS)
    .flat()
    .filter(({ name }) => !name.startsWith('uvm.'));
}

/** Nothing for an intrinsic whose types follow from its type argument. */
function signatureText(module: Module, { name, immediates }: IntrinsicDefinition): string {
  const intrinsic = module.tryIntrinsic(name, {});
  if (typeof intrinsic === 'string') return '';
  const params = intrinsic.params.map((type, index) => {
    const range = immediates?.[index];
    if (!range) return describeType(module.types, type);
    return 'min' in range ? `${range.min}..${range.max}` : range.join('|');
  });
  const results = intrinsic.results.map((type) => describeType(module.types, type));
  return `(${params.join(' ')}) -> (${results.join(' ')})`;
}

/** Prints a line for each intrinsic: its name, how it is lowered, its signature and GCC's name for it. */
export function listIntrinsics(compiler: Compiler, machine: Machine): void {
  const module = compiler.createModule(machine);
  print(`${machine.target}, ${machine.cpu}`);
  for (const definition of addedIntrinsics(compiler)) {
    const { name, lower, gccBuiltin = '' } = definition;
    const native = machine.nativeLowering?.(name, compiler.services);
    const lowering = native === undefined ? (lower ? 'portable' : 'none') : `native ${native}`;
    print(
      `@${name.padEnd(38)} ${lowering.padEnd(22)} ${signatureText(module, definition)} ${gccBuiltin}`.trimEnd(),
    );
  }
}
