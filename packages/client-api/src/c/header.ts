import {
  type ApiMethod,
  type ApiOwner,
  type ApiParam,
  apiMethods,
  FLAG_SETS,
  type FlagSet,
  instructionNumbers,
} from '../tables/index.js';

export const OWNERS: readonly ApiOwner[] = ['MuVM', 'MuCtx', 'MuIRBuilder'];

const HANDLES = [
  'Seq',
  'GenRef',
  'Int',
  'Float',
  'Double',
  'UPtr',
  'UFP',
  'Struct',
  'Array',
  'Vector',
  'Ref',
  'IRef',
]
  .concat(['TagRef64', 'FuncRef', 'ThreadRef', 'StackRef', 'FCRef', 'IBRef'])
  .map((kind) => `Mu${kind}Value`);
const NODES = [
  'Type',
  'FuncSig',
  'Var',
  'GlobalVar',
  'LocalVar',
  'Const',
  'Func',
  'FuncVer',
  'BB',
  'Inst',
].map((kind) => `Mu${kind}Node`);
const CLAUSES = ['Dest', 'Exc', 'Keepalive', 'CurStack', 'NewStack'].map((kind) => `Mu${kind}Clause`);

/** The API's own types, by the C type that each stands for. */
export const TYPEDEFS: Readonly<Record<string, readonly string[]>> = {
  'void *': ['MuValue', ...HANDLES, 'MuCPtr'],
  'char *': ['MuCString', 'MuName'],
  int: ['MuBool'],
  uintptr_t: ['MuArraySize'],
  uint32_t: ['MuID', ...NODES, ...CLAUSES, 'MuWPID', 'MuFlag', ...Object.keys(FLAG_SETS), 'MuCommInst'],
};

/** The parameters of each type of function that a client passes. */
const CALLBACKS: Readonly<Record<string, string>> = {
  MuCFP: '',
  MuValuesFreer: 'MuValue *values, MuCPtr freer_data',
  MuTrapHandler: `
    MuCtx *ctx, MuThreadRefValue thread, MuStackRefValue stack, MuWPID watchpoint,
    MuTrapHandlerResult *result, MuStackRefValue *new_stack, MuValue **values, MuArraySize *n_values,
    MuValuesFreer *freer, MuCPtr *freer_data, MuRefValue *exception, MuCPtr userdata`,
};

function declaration(type: string, name: string): string {
  return `${type} ${name}`.replace(/ ?\* /, ' *');
}

function paramText({ type, name, mode }: ApiParam): string {
  return declaration(mode === 'array' || mode === 'out' ? `${type}*` : type, name);
}

function member({ owner, name, params, result }: ApiMethod): string {
  const list = [`${owner} *self`, ...params.map(paramText)].join(', ');
  return `    ${declaration(result, `(*${name})`)}(${list});`;
}

function macros(type: string, { prefix, byNumber }: FlagSet): string {
  const spelt = (name: string): string => prefix + name.replaceAll('.', '_').toUpperCase();
  return [...byNumber]
    .map(([code, name]) => `#define ${spelt(name)} ((${type})0x${code.toString(16)})`)
    .join('\n');
}

/** The text of `muapi.h`. */
export function clientHeader(): string {
  const aliases = Object.entries(TYPEDEFS).flatMap(([type, names]) =>
    names.map((name) => `typedef ${declaration(type, name)};`),
  );
  const callbacks = Object.entries(CALLBACKS).map(
    ([name, params]) => `typedef void _${name}_Func(${params});\ntypedef _${name}_Func *${name};`,
  );
  const flagSets = { ...FLAG_SETS, MuCommInst: { prefix: 'MU_CI_', byNumber: instructionNumbers() } };
  const sections = [
    '/* The Mu client API, as `muster host` serves it. `muster host --header` writes this file. */',
    '#ifndef MUSTER_MUAPI_H\n#define MUSTER_MUAPI_H\n#include <stdint.h>',
    '#ifdef __cplusplus\nextern "C" {\n#endif',
    aliases.join('\n'),
    OWNERS.map((owner) => `typedef struct ${owner} ${owner};`).join('\n'),
    ...callbacks,
    '#define MU_NO_ID ((MuID)0)',
    ...Object.entries(flagSets).map(([type, set]) => macros(type, set)),
    ...OWNERS.map((owner) =>
      [`struct ${owner} {`, '    void *header;', ...apiMethods(owner).map(member), '};'].join('\n'),
    ),
    '/* The client defines this. Its result is the exit status. */\nint mu_main(MuVM *vm);',
    '#ifdef __cplusplus\n}\n#endif\n#endif',
  ];
  return `${sections.join('\n\n')}\n`;
}
