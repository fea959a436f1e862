import {
  accessOf,
  type Inst,
  isPhysical,
  isVirtual,
  type MachineCode,
  type MemoryAccess,
  mayConflict,
  type Reg,
  Role,
  reads,
  writes,
} from '@muster/codegen';
import type { RowTiming, Timings } from './timings.js';

/** An instruction of a region. Edges lead only from earlier nodes to later ones. */
export class Node {
  readonly successors: Node[] = [];
  /** For each successor: the cycles that must pass between the two issues. */
  readonly delays: number[] = [];
  waitingFor = 0;
  /** The longest path from its issue to the region's end. */
  height = 0;
  /** The cycle in which the operands from the nodes that have issued are there. */
  ready = 0;

  constructor(
    readonly inst: Inst,
    readonly index: number,
    readonly timing: RowTiming,
  ) {}

  precede(later: Node, delay: number): void {
    if (later === this) return;
    this.successors.push(later);
    this.delays.push(Math.max(delay, 0));
    later.waitingFor++;
  }
}

/** What has happened so far to a virtual register, one unit of a physical one, or the flags. */
class Resource {
  writer: Node | undefined = undefined;
  latency = 0;
  readers: Node[] = [];
}

const FLAGS = -1;

/** The order that a region's instructions must keep, from their rows' effects alone. */
export class Dependences {
  readonly nodes: Node[] = [];
  private readonly resources = new Map<number, Resource>();
  private readonly accesses: { node: Node; access: MemoryAccess; isWrite: boolean }[] = [];

  constructor(
    private readonly code: MachineCode,
    region: readonly Inst[],
    timings: Timings,
  ) {
    for (const inst of region) this.add(new Node(inst, this.nodes.length, timings.of(code.row(inst))));
  }

  /** Keeps every read of a register's value at the region's start before a node, where it was so already. */
  keepReadersBefore(reg: Reg, node: Node): void {
    const { code } = this;
    for (const earlier of this.nodes) {
      if (earlier === node) return;
      const { operands } = code.row(earlier.inst);
      if (operands.some(({ role }, index) => role & Role.USE && code.operand(earlier.inst, index) === reg))
        earlier.precede(node, 0);
    }
  }

  measureHeights(): void {
    for (const node of this.nodes.toReversed()) {
      node.height = node.timing.latency;
      for (let index = 0; index < node.successors.length; index++) {
        node.height = Math.max(node.height, node.delays[index] + node.successors[index].height);
      }
    }
  }

  private add(node: Node): void {
    const { code } = this;
    const { inst, timing } = node;
    const row = code.row(inst);
    this.nodes.push(node);
    for (let index = 0; index < row.operands.length; index++) {
      if (row.operands[index].role & Role.USE)
        this.visit(code.operand(inst, index), node, false, timing.readsEarly[index]);
    }
    for (const reg of row.uses) this.visit(reg, node, false, 0);
    if (reads(row.flags)) this.read(FLAGS, node, 0);
    for (let index = 0; index < row.operands.length; index++) {
      if (row.operands[index].role & Role.DEF)
        this.visit(code.operand(inst, index), node, true, timing.latencies[index]);
    }
    for (const reg of row.defines) this.visit(reg, node, true, timing.latency);
    if (writes(row.flags)) this.write(FLAGS, node, timing.latency);
    if (row.memory !== undefined) this.addAccess(node, writes(row.memory));
  }

  /** Physical registers that overlap share units. Those are numbered below the virtual registers. */
  private visit(reg: Reg, node: Node, isWrite: boolean, cycles: number): void {
    if (isVirtual(reg)) this[isWrite ? 'write' : 'read'](reg, node, cycles);
    if (!isPhysical(reg)) return;
    const { bank, units } = this.code.isa.registers.get(reg);
    for (let left = units; left !== 0; left &= left - 1) {
      this[isWrite ? 'write' : 'read'](32 * bank + Math.clz32(left & -left), node, cycles);
    }
  }

  private resource(key: number): Resource {
    let resource = this.resources.get(key);
    if (resource === undefined) {
      resource = new Resource();
      this.resources.set(key, resource);
    }
    return resource;
  }

  private read(key: number, node: Node, early: number): void {
    const resource = this.resource(key);
    resource.writer?.precede(node, resource.latency + early);
    resource.readers.push(node);
  }

  private write(key: number, node: Node, latency: number): void {
    const resource = this.resource(key);
    resource.writer?.precede(node, 0);
    for (const reader of resource.readers) reader.precede(node, 0);
    resource.writer = node;
    resource.latency = latency;
    resource.readers = [];
  }

  private addAccess(node: Node, isWrite: boolean): void {
    const access = accessOf(this.code, node.inst);
    for (const earlier of this.accesses) {
      const mustCheck = isWrite || earlier.isWrite || access.ordered || earlier.access.ordered;
      if (mustCheck && mayConflict(this.code, earlier.access, access, isWrite)) earlier.node.precede(node, 0);
    }
    this.accesses.push({ node, access, isWrite });
  }
}
