import {
  API_VERSION,
  Emitter,
  ENTRY,
  FRONTEND,
  type Frontend,
  Op,
  type Opcode,
  type Plugin,
  Types,
  type Value,
} from '@muster/core-ir';

const OPERATORS = new Map<string, Opcode>([
  ['+', Op.ADD],
  ['-', Op.SUB],
  ['*', Op.MUL],
]);

/** A first language, to replace with your own: a file is `main(x)` in postfix notation, such as `x x * 1 +`. */
const read: Frontend['read'] = (file, module, { diagnostics }) => {
  const signature = module.types.signature([Types.i32], [Types.i32]);
  const body = module.define(module.addFunction('main', signature, 'managed'));
  const emit = new Emitter(body);
  const stack: Value[] = [];
  // Positions count bytes, and this decoding makes one character of each.
  for (const { 0: word, index } of new TextDecoder('latin1').decode(file.bytes).matchAll(/#.*|[^\s#]+/g)) {
    if (word.startsWith('#')) continue;
    emit.position = file.base + index;
    const op = OPERATORS.get(word);
    if (word === 'x') {
      stack.push(body.params(ENTRY)[0]);
    } else if (/^\d{1,9}$/.test(word)) {
      stack.push(body.constant(Types.i32, Number(word)));
    } else if (op !== undefined && stack.length >= 2) {
      const [left, right] = stack.splice(-2);
      stack.push(emit.binary(op, left, right));
    } else {
      diagnostics.error(emit.position, 'expected a number, x, or an operator after two values');
    }
  }
  if (stack.length !== 1) diagnostics.error(file.base, `the program leaves ${stack.length} values, not one`);
  emit.ret(stack[0] ?? body.constant(Types.i32, 0));
};

export default function plugin(): Plugin {
  return {
    name: 'placeholder',
    apiVersion: API_VERSION,
    register: (registry) =>
      registry.add(FRONTEND, {
        name: 'placeholder',
        extensions: ['.placeholder'],
        text: { comment: '#' },
        read,
      }),
  };
}
