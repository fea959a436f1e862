import {
  alignOf,
  type Body,
  Emitter,
  type Instruction,
  type ModuleSymbol,
  NONE,
  Op,
  scalarOf,
  type Value,
} from '@muster/core-ir';
import { alignUp, referencesLiveAcross } from '@muster/core-ir/internal';
import { type GuestValue, zeroOf } from '../../memory/values.js';
import type { HostCall } from '../../vm/engine.js';

/** The interpreter keeps values on the host, but charges the guest stack for them, so that recursion has an end. */
const FRAME_BYTES = 32;
const VALUES_PER_BYTE = 4;

/** An intrinsic that cannot evaluate itself means what it lowers to. */
function expandIntrinsics(body: Body): void {
  for (let inst = 1 as Instruction; inst < body.nodeCount; inst++) {
    if (body.op(inst) !== Op.COMMINST) continue;
    const intrinsic = body.intrinsic(inst);
    const { evaluate, lower } = intrinsic.definition;
    if (evaluate || !lower) continue;
    const emit = new Emitter(body).at(inst);
    const normal = body.edgeCount(inst) > 0 ? body.edge(inst, 0) : undefined;
    if (normal !== undefined) emit.atEnd(body.block(inst)).jump(body.target(normal), ...body.args(normal));
    const operands = body.args(inst, 0, body.operandCount(inst));
    body.replace(
      inst,
      lower({ emit: emit.at(inst), operands, intrinsic, optimiseSize: false, isNative: () => false }),
    );
  }
}

/** What all activations of a function share. */
export class PreparedBody {
  /** A frame's values as they start: the constants, and nothing else. */
  readonly initialValues: GuestValue[] = [];
  readonly slotOffsets = new Map<Instruction, number>();
  readonly frameBytes: number;
  readonly frameAlign: number;
  readonly hostCalls = new Map<Instruction, HostCall>();
  private liveReferences: Map<Instruction, Value[]> | undefined;

  constructor(
    readonly body: Body,
    addressOf: (symbol: ModuleSymbol) => number,
    private readonly mayWait: (inst: Instruction) => boolean,
  ) {
    expandIntrinsics(body);
    let size = 0;
    let align = 16;
    this.initialValues[NONE] = 0n;
    for (let node = 1 as Value; node < body.nodeCount; node++) {
      this.initialValues.push(body.isConstant(node) ? this.constant(node, addressOf) : 0n);
      if (body.op(node) !== Op.SLOT) continue;
      const slotAlign = alignOf(body.flags(node), 16);
      this.slotOffsets.set(node, alignUp(size, slotAlign));
      size = alignUp(size, slotAlign) + Math.max(body.immediate(node), 1);
      align = Math.max(align, slotAlign);
    }
    this.frameBytes = size + FRAME_BYTES + Math.floor(body.nodeCount / VALUES_PER_BYTE);
    this.frameAlign = align;
  }

  /** The values that the collector must see while a frame waits at an instruction. */
  rootsAt(inst: Instruction): Value[] {
    const { body } = this;
    this.liveReferences ??= referencesLiveAcross(body, this.mayWait);
    return [...(this.liveReferences.get(inst) ?? []), ...body.args(inst, body.operandCount(inst))];
  }

  /** An aggregate's members are older nodes than it is, so their values are already there. */
  private constant(node: Value, addressOf: (symbol: ModuleSymbol) => number): GuestValue {
    const { body } = this;
    const type = body.type(node);
    const op = body.op(node);
    if (op === Op.AGGREGATE) return body.args(node).map((member) => this.initialValues[member]);
    if (op === Op.SYMBOL)
      return BigInt.asUintN(
        body.widthOf(type),
        BigInt(addressOf(body.symbol(node)) + body.symbolOffset(node)),
      );
    return op === Op.UNDEF || body.types.isAggregate(type) ? zeroOf(body.types, type) : scalarOf(body, node);
  }
}
