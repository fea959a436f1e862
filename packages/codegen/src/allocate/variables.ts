import { FIRST_VIRTUAL, NO_REG, type Reg, type RegisterClass } from '../machine/registers.js';
import { Role } from '../machine/row.js';
import { LiveRanges } from './live-ranges.js';
import type { Numbering } from './numbering.js';
import { KEPT, type Occurrences } from './occurrences.js';
import type { Piece } from './piece.js';
import { overlap, type Segments, union } from './segments.js';

/** Virtual registers that copies join and that are never live at once. They share a spill slot. */
export class Variable {
  /** Without those of copies within the variable, and without keep-alives. */
  readonly occurrences: number[] = [];
  /** The keep-alives. */
  kept: number[] | undefined = undefined;
  writeCount = 0;
  /** Its one write can be done again at any place, instead of a reload. */
  rematerialisable = false;
  /** Its one write loads it from this incoming slot, which then serves as its spill slot. */
  home: Reg = NO_REG;
  /** What it has been split into. Together they cover its segments. */
  readonly pieces: Piece[] = [];
  lastRegister: Reg = NO_REG;

  constructor(
    readonly registerClass: RegisterClass,
    public segments: Segments,
  ) {}
}

function rootOf(parents: Int32Array, virtual: number): number {
  let node = virtual;
  while (parents[node] !== node) {
    parents[node] = parents[parents[node]];
    node = parents[node];
  }
  return node;
}

/** Joins the two sides of each copy, hottest first, unless they overlap. Gives each register's representative. */
function coalesce(numbering: Numbering, occurrences: Occurrences, ranges: Segments[]): Int32Array {
  const { code } = numbering;
  const { positions, virtuals } = occurrences;
  const parents = new Int32Array(ranges.length);
  for (let virtual = 0; virtual < ranges.length; virtual++) parents[virtual] = virtual;
  const heat = (copy: number): number => numbering.frequencyAt(positions[copy]);
  for (const copy of occurrences.copies.slice().sort((a, b) => heat(b) - heat(a))) {
    const from = rootOf(parents, virtuals[copy]);
    const to = rootOf(parents, virtuals[copy + 1]);
    if (from === to || code.classOf(from + FIRST_VIRTUAL) !== code.classOf(to + FIRST_VIRTUAL)) continue;
    if (overlap(ranges[from], ranges[to])) continue;
    ranges[from] = union(ranges[from], ranges[to]);
    parents[to] = from;
  }
  for (let virtual = 0; virtual < ranges.length; virtual++) parents[virtual] = rootOf(parents, virtual);
  return parents;
}

function noteOnlyWrite(variable: Variable, numbering: Numbering, occurrences: Occurrences): void {
  const { code } = numbering;
  const write = variable.occurrences.find((occurrence) => occurrences.kinds[occurrence] & Role.DEF) as number;
  const inst = numbering.instructionAt(occurrences.positions[write]);
  variable.home = code.homes.get(code.operand(inst, 0)) ?? NO_REG;
  variable.rematerialisable = code.row(inst).rematerialisable && !variable.kept;
}

/** Groups the virtual registers into variables. A copy within a variable is left with no operands. */
export function findVariables(numbering: Numbering, occurrences: Occurrences): Variable[] {
  const { code } = numbering;
  const { kinds, virtuals, cells } = occurrences;
  const liveRanges = new LiveRanges(numbering, occurrences);
  const ranges: Segments[] = [];
  for (let virtual = 0; virtual < code.virtualCount; virtual++) ranges.push(liveRanges.of(virtual));
  const roots = coalesce(numbering, occurrences, ranges);
  for (const copy of occurrences.copies) {
    if (roots[virtuals[copy]] !== roots[virtuals[copy + 1]]) continue;
    code.pool[cells[copy]] = NO_REG;
    code.pool[cells[copy + 1]] = NO_REG;
  }
  const byRoot: (Variable | undefined)[] = new Array(code.virtualCount).fill(undefined);
  const variables: Variable[] = [];
  for (let occurrence = 0; occurrence < occurrences.count; occurrence++) {
    if (code.pool[cells[occurrence]] === NO_REG) continue;
    const root = roots[virtuals[occurrence]];
    byRoot[root] ??=
      variables[variables.push(new Variable(code.classOf(root + FIRST_VIRTUAL), ranges[root])) - 1];
    const variable = byRoot[root];
    if (kinds[occurrence] & Role.DEF) variable.writeCount++;
    if (kinds[occurrence] & KEPT) variable.kept ??= [];
    (kinds[occurrence] & KEPT ? (variable.kept as number[]) : variable.occurrences).push(occurrence);
  }
  for (const variable of variables)
    if (variable.writeCount === 1) noteOnlyWrite(variable, numbering, occurrences);
  return variables;
}
