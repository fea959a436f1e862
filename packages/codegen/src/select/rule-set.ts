import {
  type Body,
  isComparison,
  NONE,
  OPCODES,
  Op,
  type Opcode,
  type Type,
  Types,
  type Value,
} from '@muster/core-ir';
import type { CaptureName, Match, Pattern, Rule } from './patterns.js';
import type { Selector } from './selector.js';

type Matcher = (selector: Selector, value: Value, match: Match) => boolean;

interface Candidate {
  readonly rule: Rule;
  /** The rule's pattern, with each commutative operation one way round. */
  readonly pattern: Pattern;
  readonly matches: Matcher;
}

/** Named setters keep every store to a match monomorphic. */
const BINDERS: Record<CaptureName, (match: Match, value: Value) => Value> = {
  x: (match, value) => (match.x = value),
  y: (match, value) => (match.y = value),
  z: (match, value) => (match.z = value),
  w: (match, value) => (match.w = value),
  k: (match, value) => (match.k = value),
  j: (match, value) => (match.j = value),
};

function controllingType(body: Body, inst: Value): Type {
  const op = body.op(inst);
  if (op === Op.STORE || op === Op.STORE_TRUNC) return body.type(body.arg(inst, 1));
  if (isComparison(op)) return body.type(body.arg(inst, 0));
  if (op === Op.COMMINST) return body.intrinsic(inst).types[0] ?? Types.void;
  return body.resultCount(inst) > 1 ? body.type(body.result(inst, 0)) : body.type(inst);
}

function isBare(pattern: Pattern): boolean {
  return pattern.op === undefined && pattern.test === undefined;
}

/** Every way round that a pattern can stand. Constants are always on the right already. */
function orientations(pattern: Pattern): Pattern[] {
  if (!pattern.operands || pattern.op === undefined) return [pattern];
  let lists: Pattern[][] = [[]];
  for (const operand of pattern.operands) {
    lists = lists.flatMap((list) => orientations(operand).map((each) => [...list, each]));
  }
  const [left, right] = pattern.operands;
  const turns =
    OPCODES[pattern.op].commutative && right && right.op !== Op.CONST && !(isBare(left) && isBare(right));
  if (turns) lists = [...lists, ...lists.map(([a, b]) => [b, a])];
  return lists.map((operands) => ({ ...pattern, operands }));
}

function compile(pattern: Pattern, isRoot: boolean, bound: Set<CaptureName>): Matcher {
  const { op, type, test, capture, intrinsic } = pattern;
  const repeated = capture !== undefined && bound.has(capture) ? capture : undefined;
  const bind = capture === undefined || repeated ? undefined : BINDERS[capture];
  if (capture) bound.add(capture);
  const operands = (pattern.operands ?? []).map((operand) => compile(operand, false, bound));
  const mustFold = !isRoot && operands.length > 0;
  const isShared = pattern.shared === true;
  return (selector, value, match) => {
    const { body } = selector;
    if (op !== undefined && body.op(value) !== op) return false;
    if (type !== undefined && body.type(value) !== type) return false;
    if (intrinsic !== undefined && body.intrinsic(value).definition.name !== intrinsic) return false;
    if (repeated !== undefined && match[repeated] !== value) return false;
    if (mustFold && !selector.canFold(value, isShared)) return false;
    bind?.(match, value);
    for (let index = 0; index < operands.length; index++) {
      if (!operands[index](selector, body.arg(value, index), match)) return false;
    }
    return test === undefined || test(selector, value);
  };
}

/**
 * A back end's rules as a decision table. The key is the root's opcode and type and the opcodes of its
 * first two operands; a cell holds the few rules that can match there, as closures. Cells are filled when
 * first met, so rules cost nothing until they are used.
 */
export class RuleSet {
  private readonly byRoot = new Map<number, Rule[]>();
  private readonly candidatesByRoot = new Map<number, Candidate[]>();
  private readonly cells = new Map<number, Candidate[]>();

  constructor(readonly rules: readonly Rule[]) {
    for (const rule of rules) {
      const key = rootKey(rule.pattern.op as Opcode, rule.type);
      this.byRoot.set(key, [...(this.byRoot.get(key) ?? []), rule]);
    }
  }

  /** Whether some rule matches every such operation. `operand` is the type of a conversion's. */
  covers(op: Opcode, type: Type, operand?: Type): boolean {
    return this.general(op, type).some(
      ({ operands }) => !operand || (operands?.[0]?.type ?? operand) === operand,
    );
  }

  coversIntrinsic(name: string, type: Type): boolean {
    return this.general(Op.COMMINST, type).some((pattern) => pattern.intrinsic === name);
  }

  /** Whether some rule would match this very instruction at a type, whatever its operands come from. */
  accepts(body: Body, inst: Value, type: Type): boolean {
    const rules = this.byRoot.get(rootKey(body.op(inst), type)) ?? [];
    return rules.some(({ pattern, when }) => {
      return (
        !when && (pattern.operands ?? []).every(isBare) && (pattern.property?.(body, inst) ?? !pattern.test)
      );
    });
  }

  /** The first rule that matches, with its captures in `match`. */
  find(selector: Selector, root: Value, match: Match): Rule | undefined {
    const { body } = selector;
    const count = body.argCount(root);
    const first = body.op(count > 0 ? body.arg(root, 0) : NONE);
    const second = body.op(count > 1 ? body.arg(root, 1) : NONE);
    const candidates = this.cell(rootKey(body.op(root), controllingType(body, root)), first, second);
    match.root = root;
    for (const { rule, matches } of candidates) {
      if (matches(selector, root, match) && (!rule.when || rule.when(selector, match))) return rule;
    }
    return undefined;
  }

  private general(op: Opcode, type: Type): Pattern[] {
    const rules = this.byRoot.get(rootKey(op, type)) ?? [];
    const isGeneral = ({ pattern, when }: Rule): boolean =>
      !when && !pattern.test && (pattern.operands ?? []).every(isBare);
    return rules.filter(isGeneral).map((rule) => rule.pattern);
  }

  private cell(root: number, first: Opcode, second: Opcode): Candidate[] {
    const key = (root * 256 + first) * 256 + second;
    const known = this.cells.get(key);
    if (known) return known;
    const fits = ({ pattern }: Candidate): boolean =>
      (pattern.operands?.[0]?.op ?? first) === first && (pattern.operands?.[1]?.op ?? second) === second;
    const cell = this.candidates(root).filter(fits);
    this.cells.set(key, cell);
    return cell;
  }

  private candidates(root: number): Candidate[] {
    const compiled =
      this.candidatesByRoot.get(root) ??
      (this.byRoot.get(root) ?? []).flatMap((rule) => {
        return orientations(rule.pattern).map((pattern) => ({
          rule,
          pattern,
          matches: compile(pattern, true, new Set()),
        }));
      });
    this.candidatesByRoot.set(root, compiled);
    return compiled;
  }
}

function rootKey(op: Opcode, type: Type): number {
  return type * 256 + op;
}
