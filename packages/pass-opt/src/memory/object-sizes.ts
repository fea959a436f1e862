/**
 * `_FORTIFY_SOURCE` wraps the C library's functions in ones that ask for the size of their destination. Once a wrapper
 * is inlined the object is often in sight, and then the question has an answer.
 */
import {
  type Body,
  Emitter,
  ENTRY,
  type Instruction,
  isFinal,
  NONE,
  Op,
  Types,
  type Value,
} from '@muster/core-ir';

const MAX_DEPTH = 12;

/** Checked functions of `(destination, source or byte, length, room)`, with the intrinsics that they then are. */
const CHECKED_TRANSFERS: Readonly<Record<string, string>> = {
  __memcpy_chk: 'muster.memcpy',
  __memmove_chk: 'muster.memmove',
  __memset_chk: 'muster.memset',
};

/** An object's size, and a pointer's distance from its start. Each is a word, emitted if it is no constant. */
interface Extent {
  readonly size: Value;
  readonly offset: Value;
}

class SizeQuestion {
  private readonly body: Body;
  private readonly isLeast: boolean;
  private readonly isDynamic: boolean;
  private stepsLeft = 4 * MAX_DEPTH;

  constructor(
    private readonly emit: Emitter,
    private readonly question: Instruction,
  ) {
    this.body = emit.body;
    const { flags } = this.body.intrinsic(question);
    this.isLeast = flags.includes('LEAST');
    this.isDynamic = flags.includes('DYNAMIC');
  }

  /** `NONE` if it is not known. */
  answer(): Value {
    const { body, emit, question } = this;
    emit.at(question);
    const room = this.roomAt(body.arg(question, 0), 0, false);
    return room !== NONE && (this.isDynamic || body.isConstant(room)) ? room : NONE;
  }

  /** Behind a merge only constants serve, since other values need not dominate the question. */
  private roomAt(pointer: Value, added: number, isMerged: boolean): Value {
    const { body, emit } = this;
    if (this.stepsLeft-- <= 0) return NONE;
    if (body.op(pointer) === Op.PTRADD && body.isSmallConstant(body.arg(pointer, 1)))
      return this.roomAt(body.arg(pointer, 0), added + body.lowHalf(body.arg(pointer, 1)), isMerged);
    const sources = this.sourcesOf(pointer);
    if (sources) return this.boundOf(sources.map((source) => this.roomAt(source, added, true)));
    if (isMerged && body.op(pointer) !== Op.SLOT && body.op(pointer) !== Op.SYMBOL) return NONE;
    const extent = this.extentOf(pointer, 0);
    if (!extent) return NONE;
    const offset = emit.add(extent.offset, emit.word(added));
    return emit.select(
      emit.compare(Op.UGT, offset, extent.size),
      emit.word(0),
      emit.sub(extent.size, offset),
    );
  }

  /** The pointers that a choice or a block's parameter may be. */
  private sourcesOf(pointer: Value): Value[] | undefined {
    const { body } = this;
    if (body.op(pointer) === Op.SELECT) return body.args(pointer, 1);
    if (body.op(pointer) !== Op.PARAM || body.block(pointer) === ENTRY) return undefined;
    return body.incoming(body.block(pointer)).map((edge) => body.arg(edge, body.immediate(pointer)));
  }

  private boundOf(rooms: readonly Value[]): Value {
    const { body } = this;
    if (rooms.length === 0 || !rooms.every((room) => room !== NONE && body.op(room) === Op.CONST))
      return NONE;
    return rooms.reduce((a, b) => (body.unsignedValue(a) < body.unsignedValue(b) === this.isLeast ? a : b));
  }

  private extentOf(pointer: Value, depth: number): Extent | undefined {
    const { body, emit } = this;
    if (body.op(pointer) === Op.PTRADD && depth < MAX_DEPTH) {
      const base = this.extentOf(body.arg(pointer, 0), depth + 1);
      return base && { size: base.size, offset: emit.add(base.offset, body.arg(pointer, 1)) };
    }
    const size = this.sizeOf(pointer);
    const offset = emit.word(body.op(pointer) === Op.SYMBOL ? body.symbolOffset(pointer) : 0);
    return size === NONE ? undefined : { size, offset };
  }

  private sizeOf(object: Value): Value {
    const { body, emit } = this;
    const op = body.op(object);
    if (op === Op.SLOT) return emit.word(body.immediate(object));
    if (op === Op.STACKALLOC) return body.arg(object, 0);
    if (op === Op.SYMBOL) {
      const symbol = body.symbol(object);
      return symbol.kind === 'data' && isFinal(symbol) ? emit.word(symbol.size) : NONE;
    }
    const factors = op === Op.CCALL ? body.callee(object)?.attributes.allocSize : undefined;
    const isCount = (index: number): boolean =>
      index + 1 < body.operandCount(object) && body.types.isInt(body.type(body.arg(object, index + 1)));
    if (!factors?.length || !factors.every(isCount)) return NONE;
    const { word } = body.module.layout;
    return factors
      .map((index) => emit.resize(body.arg(object, index + 1), word))
      .reduce((a, b) => emit.mul(a, b));
  }
}

/** Replaces a checked copy or fill that cannot fail, or has nothing to check against, by the plain one. */
function dropIdleCheck(emit: Emitter, call: Instruction): void {
  const { body } = emit;
  const callee = body.op(call) === Op.CCALL && body.edgeCount(call) === 0 ? body.callee(call) : undefined;
  const name =
    callee && !callee.body && Object.hasOwn(CHECKED_TRANSFERS, callee.name) && CHECKED_TRANSFERS[callee.name];
  if (!name || body.argCount(call) !== 5 || body.type(call) !== Types.ptr) return;
  const [destination, source, length, room] = body.args(call, 1);
  const fits =
    body.op(length) === Op.CONST &&
    body.op(room) === Op.CONST &&
    body.unsignedValue(length) <= body.unsignedValue(room);
  if (!fits && !body.isConstantEqual(room, -1)) return;
  emit.at(call);
  const content = body.types.isInt(body.type(source)) ? emit.resize(source, Types.i8) : source;
  emit.callIntrinsic(body.module.intrinsic(name), [destination, content, length]);
  body.replace(call, [destination]);
}

/** Answers every `@muster.objectsize`, as well as it can. */
export function answerObjectSizes(body: Body): boolean {
  if (!body.module.intrinsics.some(({ definition }) => definition.name === 'muster.objectsize')) return false;
  const emit = new Emitter(body);
  const instructions = body.instructionsIn(body.blocks());
  const questions = instructions.filter(
    (inst) =>
      body.op(inst) === Op.COMMINST &&
      body.edgeCount(inst) === 0 &&
      body.intrinsic(inst).definition.name === 'muster.objectsize',
  );
  for (const question of questions) {
    const room = new SizeQuestion(emit, question).answer();
    const unknown = emit.word(body.intrinsic(question).flags.includes('LEAST') ? 0 : -1);
    body.replace(question, [room === NONE ? unknown : room]);
  }
  for (const inst of instructions) dropIdleCheck(emit, inst);
  return questions.length > 0;
}
