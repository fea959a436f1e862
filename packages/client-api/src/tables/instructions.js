import { Effect, Types } from '@muster/core-ir';
import { COMMON_INSTRUCTIONS, META_TYPES, onSignature, plain, row } from '@muster/core-ir/internal';
import { numbered } from './flags.js';
import { apiMethod, methodNames } from './methods.js';

const META = [
  ...['id_of', 'name_of', 'load_bundle', 'load_hail'],
  ...['new_cursor', 'next_frame', 'copy_cursor', 'close_cursor'],
  ...['cur_func', 'cur_func_ver', 'cur_inst', 'dump_keepalives', 'pop_frames_to', 'push_frame'],
  ...['enable_watchpoint', 'disable_watchpoint'],
];
/** The instructions that do what a method of the client API does, in the order of their numbers. */
const COUNTERPARTS = new Map([
  ...META.map((name) => [`uvm.meta.${name}`, ['MuCtx', name]]),
  ['uvm.meta.set_trap_handler', ['MuVM', 'set_trap_handler']],
  ['uvm.irbuilder.new_ir_builder', ['MuCtx', 'new_ir_builder']],
  ...methodNames('MuIRBuilder').map((name) => [`uvm.irbuilder.${name}`, ['MuIRBuilder', name]]),
  // The specification spells it so.
  ['uvm.meta.cur_func_Ver', ['MuCtx', 'cur_func_ver']],
]);
/** These can be written by name, but the C API gives them no number. */
const UNNUMBERED = ['uvm.meta.cur_func_Ver', 'uvm.irbuilder.new_type_irbuilderref'];
/** The number of the first instruction whose name starts so. The others follow in the order of their tables. */
const FIRST_NUMBERS = [
  [0x201, /^uvm\.(?!kill_dependency)\w+$/],
  [0x211, /^uvm\.tr64\./],
  [0x220, /^uvm\.futex\./],
  [0x230, /^uvm\.kill_dependency/],
  [0x240, /^uvm\.native\.(un)?pin/],
  [0x242, /^uvm\.native\.(un)?expose/],
  [0x244, /^uvm\.native\.get_cookie/],
  [0x250, /^uvm\.meta\./],
  [0x270, /^uvm\.irbuilder\.new_ir_builder/],
  [0x300, /^uvm\.irbuilder\.(?!new_ir_builder)/],
];
/** The names of the common instructions, without the `@`, by their numbers in the C API. */
export function instructionNumbers() {
  const names = [...COMMON_INSTRUCTIONS, ...CLIENT_INSTRUCTIONS]
    .map(({ name }) => name)
    .filter((name) => !UNNUMBERED.includes(name));
  return numbered(
    ...FIRST_NUMBERS.map(([first, pattern]) => [first, names.filter((name) => pattern.test(name))]),
  );
}
export function methodOfInstruction(name) {
  const counterpart = COUNTERPARTS.get(name);
  return counterpart && apiMethod(...counterpart);
}
const string = META_TYPES['uvm.meta.bytes.r'];
/** What stands for a C type in IR. All others are IDs, flags and the like, and so `int<32>`. */
const IR_TYPES = {
  uint64_t: () => Types.i64,
  MuArraySize: () => Types.i64,
  float: () => Types.f32,
  double: () => Types.f64,
  char: string,
  MuName: string,
  MuCString: string,
  MuCPtr: () => Types.ref,
  MuValue: META_TYPES['uvm.meta.refs.r'],
  MuStackRefValue: () => Types.stackref,
  MuFuncRefValue: (types, signature) => types.pointer('funcref', signature),
  MuFCRefValue: (types) => types.intern({ kind: 'framecursorref' }),
  MuTrapHandler: (types) => types.pointer('funcref', META_TYPES['uvm.meta.trap_handler.sig'](types)),
  'MuIRBuilder*': (types) => types.intern({ kind: 'irbuilderref' }),
};
function typingOf({ owner, params, result }, types, signature) {
  const irType = (name) => IR_TYPES[name]?.(types, signature) ?? Types.i32;
  const paramType = ({ type, mode }) =>
    mode === 'array' && type !== 'char' ? types.pointer('iref', irType(type)) : irType(type);
  // Text carries its own length.
  const given = params.filter(({ mode }, index) => mode !== 'out' && params[index - 1]?.type !== 'char');
  const outs = params.filter(({ mode }) => mode === 'out');
  return {
    params: [...(owner === 'MuIRBuilder' ? [irType('MuIRBuilder*')] : []), ...given.map(paramType)],
    results: result === 'void' ? outs.map(paramType) : [irType(result)],
  };
}
const MIRRORS = [...COUNTERPARTS].map(([name, counterpart]) => ({
  name,
  effects: Effect.ANY,
  typing(args, types) {
    const method = apiMethod(...counterpart);
    const needsSignature = method.params.some(({ type }) => type === 'MuFuncRefValue');
    if (args.types.length === 0 && args.signatures.length === Number(needsSignature))
      return typingOf(method, types, args.signatures[0]);
    return needsSignature ? 'needs one signature, as in <[@sig]>' : 'takes no type arguments';
  },
}));
const EXPOSING = [
  row(
    'native.expose',
    onSignature((signature, types) => [
      [types.pointer('funcref', signature), Types.i64],
      [types.pointer('ufuncptr', signature)],
    ]),
  ),
  row(
    'native.unexpose',
    plain(() => [[Types.ptr], []]),
  ),
];
/** The common instructions that only a client can serve. */
export const CLIENT_INSTRUCTIONS = [...EXPOSING, ...MIRRORS];
//# sourceMappingURL=instructions.js.map
