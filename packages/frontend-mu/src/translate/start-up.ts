import { ENTRY, Op, Types, type Value } from '@muster/core-ir';
import { Context } from '../lower/context.js';
import { allocateSequence } from '../lower/heap.js';
import type { Program } from '../program/program.js';
import type { Signature } from '../program/signature.js';
import { Mistake } from '../syntax/mistake.js';
import { addressOf, BYTE, elementOf, INT, type MuType, STRING, typeText, unify } from '../types/mu-type.js';

const ARGUMENTS: MuType = addressOf({ kind: 'array', element: STRING });

function newArray(c: Context, type: MuType, count: Value): Value {
  const { pointerBytes } = c.layout;
  return allocateSequence(c, c.slot(2 * pointerBytes, pointerBytes), elementOf(type), count);
}

function stringFromC(c: Context, text: Value): Value {
  const { emit, program } = c;
  const length = program.symbols.callC(emit, 'strlen', [text], [program.module.layout.word]);
  const string = newArray(c, STRING, emit.resize(length, Types.i32));
  const bytes = emit.offset(string, c.layout.elementsOffset(BYTE));
  emit.callIntrinsic(program.module.intrinsic('muster.memcpy'), [bytes, text, length]);
  return string;
}

function argumentsFromC(c: Context, count: Value, vector: Value): Value {
  const { emit, layout } = c;
  const { body } = emit;
  const array = newArray(c, ARGUMENTS, count);
  const [head, turn, done] = [body.addBlock(), body.addBlock(), body.addBlock()];
  const index = body.addParam(head, Types.i32);
  emit.jump(head, c.int(0));
  emit.atEnd(head).branch(emit.compare(Op.SLT, index, count), turn, done);
  const offset = emit.atEnd(turn).mul(c.word(index), emit.word(layout.pointerBytes));
  const string = stringFromC(c, emit.load(Types.ptr, emit.ptrAdd(vector, offset)));
  emit.store(emit.ptrAdd(emit.offset(array, layout.elementsOffset(STRING)), offset), string);
  emit.jump(head, emit.add(index, c.int(1)));
  emit.atEnd(done);
  return array;
}

function isAtMost(types: readonly MuType[], allowed: MuType): boolean {
  return types.length <= 1 && types.every((type) => unify(allowed, type));
}

/** Gives the module a C `main`, unless the program's own is one as it stands. */
export function addStartUp(program: Program, main: Signature): void {
  const { name, file } = main.definition;
  if (!isAtMost(main.inouts, ARGUMENTS) || !isAtMost(main.outputs, INT))
    throw new Mistake(name, `main takes nothing or ${typeText(ARGUMENTS)}, and gives nothing or an int`);
  const { symbol } = program.instance(main, new Map(), name);
  if (symbol.name === 'main') return;
  const type = program.module.types.signature([Types.i32, Types.ptr], [Types.i32]);
  const c = new Context(program, program.own, program.export('main', type, name), file, name);
  const [count, vector] = c.emit.body.params(ENTRY);
  const status = c.emit.call(symbol, main.inouts.length > 0 ? [argumentsFromC(c, count, vector)] : []);
  c.emit.ret(main.outputs.length > 0 ? status : c.int(0));
}
