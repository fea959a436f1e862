import { Flag, Op, type Opcode, Types, type Value } from '@muster/core-ir';
import type { Context } from '../lower/context.js';
import { variableOperand } from '../lower/operands.js';
import { elementOf, isInteger } from '../types/mu-type.js';
import { type Lowering, type Primitive, primitive } from './primitive.js';

function exit(c: Context, status: Value): void {
  c.program.symbols.callC(c.emit, 'exit', [status], []);
  c.emit.unreachable();
  c.blocks.stop();
}

const exitWithEbx: Lowering = (c) => {
  const status = c.variables.inRegister('ebx');
  exit(c, status && isInteger(status.type) ? c.read(variableOperand(c.operation, status)) : c.int(0));
};

const runTests: Lowering = (c) => {
  for (const test of c.program.tests)
    c.emit.call(c.program.instance(test, new Map(), c.operation).symbol, []);
  c.setFlags({});
};

function transfer(name: 'read' | 'write'): Primitive {
  return primitive(
    `reg int <- %${name} any int, reg (addr byte), any int`,
    (c, target, descriptor, bytes, count) => {
      const args = [c.read(descriptor), c.read(bytes), c.word(c.read(count))];
      const done = c.program.symbols.callC(c.emit, name, args, [c.program.module.layout.word]);
      c.write(target, c.emit.resize(done, Types.i32));
    },
  );
}

function division(name: string, op: Opcode): Primitive {
  return primitive(`+reg int <- ${name} any int`, (c, target, divisor) =>
    c.write(target, c.emit.binary(op, c.read(target), c.read(divisor), Flag.UNCHECKED)),
  );
}

export const SYSTEM_PRIMITIVES: readonly Primitive[] = [
  primitive('syscall_exit', exitWithEbx),
  primitive('run-tests', runTests),
];

/** These check nothing, so only the library may use them. */
export const LIBRARY_PRIMITIVES: readonly Primitive[] = [
  transfer('read'),
  transfer('write'),
  division('%quotient', Op.SDIV),
  division('%remainder', Op.SREM),
  primitive('%exit any int', (c, status) => exit(c, c.read(status))),
  primitive('reg (addr _T) <- %global name', (c, target, { word }) => {
    const variable = c.program.symbols.variable(word.text, c.layout.sizeOf(elementOf(target.type)));
    c.writeNonNull(target, c.emit.body.address(variable));
  }),
];
