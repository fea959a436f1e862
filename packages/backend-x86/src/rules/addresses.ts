import { NO_REG, type Selector } from '@muster/codegen';
import { Flag, NONE, Op, type Value } from '@muster/core-ir';
import type { MemoryOperand } from '../encoding/memory-operand.js';
import type { Mode } from '../hardware/mode.js';

const MAX_DEPTH = 4;
/** The small code model leaves this much room past the last symbol. */
export const MAX_SYMBOL_OFFSET = 1 << 24;
const MAX_DISPLACEMENT = 0x7f000000;

/** Finds how much of a sum one memory operand can hold. */
export class Address {
  base: Value = NONE;
  index: Value = NONE;
  scale = 1;
  displacement = 0;
  symbol: Value = NONE;
  /** How many operations it does the work of. */
  absorbed = 0;

  constructor(
    private readonly s: Selector,
    private readonly mode: Mode,
    /** For `lea`, which gains nothing by doing again what has other users. */
    private readonly isArithmetic = false,
  ) {}

  match(value: Value): this {
    this.add(value, 0);
    return this;
  }

  /** Matches the operands of an addition, whatever else uses it. */
  matchSum(sum: Value): this {
    if (!this.addSum(sum, 0)) {
      this.base = this.s.body.arg(sum, 0);
      this.index = this.s.body.arg(sum, 1);
    }
    return this;
  }

  operands(): MemoryOperand {
    const { s } = this;
    if (this.index !== NONE && this.base === NONE && this.scale <= 2) {
      this.base = this.index;
      this.index = this.scale === 2 ? this.index : NONE;
      this.scale = 1;
    }
    if (this.scale === 1 && this.index !== NONE && s.slotOf(this.index) !== NO_REG)
      [this.base, this.index] = [this.index, this.base];
    const base = this.base === NONE ? NO_REG : s.slotOf(this.base) || s.use(this.base);
    const index = this.index === NONE ? NO_REG : s.use(this.index);
    return [
      base,
      index,
      this.scale,
      this.displacement,
      this.symbol === NONE ? 0 : s.body.symbol(this.symbol).id + 1,
    ];
  }

  private add(value: Value, depth: number): boolean {
    const { body } = this.s;
    const op = body.op(value);
    if (body.isSmallConstant(value) && this.addDisplacement(body.lowHalf(value))) return true;
    if (op === Op.SYMBOL && this.addSymbol(value, depth)) return true;
    if (depth < MAX_DEPTH && this.isSum(value) && this.isFoldable(value) && this.addSum(value, depth))
      return true;
    if (op === Op.SHL && this.isFoldable(value) && this.addScaled(value)) return true;
    return this.addRegister(value);
  }

  private isSum(value: Value): boolean {
    const { body } = this.s;
    return body.op(value) === Op.ADD || (body.op(value) === Op.OR && body.hasFlag(value, Flag.EXACT));
  }

  private isFoldable(value: Value): boolean {
    const { s } = this;
    const { body } = s;
    if (this.isArithmetic) return s.canFold(value);
    const operand = s.source(body.arg(value, 0));
    // Where the sum is needed anyway and its operand is not, folding would only keep both alive.
    if (s.isDemanded(value) && !s.isLeaf(operand) && !s.isDemanded(operand)) return false;
    return (
      (body.op(value) === Op.ADD && body.isSmallConstant(body.arg(value, 1)) && s.isLeaf(operand)) ||
      s.canFold(value, true)
    );
  }

  private addSum(sum: Value, depth: number): boolean {
    const { base, index, scale, displacement, symbol, absorbed } = this;
    const { body } = this.s;
    for (let first = 0; first < 3; first++) {
      const [a, b] = [body.arg(sum, first & 1), body.arg(sum, ~first & 1)];
      const fits =
        first < 2
          ? this.add(a, depth + 1) && this.add(b, depth + 1)
          : this.addRegister(a) && this.addRegister(b);
      this.absorbed++;
      if (fits) return true;
      Object.assign(this, { base, index, scale, displacement, symbol, absorbed });
    }
    return false;
  }

  private addScaled(shift: Value): boolean {
    const { body } = this.s;
    const count = body.isSmallConstant(body.arg(shift, 1)) ? body.lowHalf(body.arg(shift, 1)) : 0;
    if (this.index !== NONE || count < 1 || count > 3) return false;
    this.index = body.arg(shift, 0);
    this.scale = 1 << count;
    this.absorbed++;
    const hasOffset =
      this.isSum(this.index) && body.isSmallConstant(body.arg(this.index, 1)) && this.isFoldable(this.index);
    if (hasOffset && this.addDisplacement(body.lowHalf(body.arg(this.index, 1)) * this.scale)) {
      this.index = body.arg(this.index, 0);
      this.absorbed++;
    }
    return true;
  }

  private addDisplacement(amount: number): boolean {
    const total = this.mode.is64 ? this.displacement + amount : (this.displacement + amount) | 0;
    const limit = !this.mode.is64 ? 2 ** 31 : this.symbol === NONE ? MAX_DISPLACEMENT : MAX_SYMBOL_OFFSET;
    if (Math.abs(total) > limit) return false;
    this.displacement = total;
    return true;
  }

  /** Position-independent code reaches a symbol only from `rip`, and so only where it stands alone. */
  private addSymbol(address: Value, depth: number): boolean {
    const { body, code } = this.s;
    const symbol = body.symbol(address);
    const needsRegister = this.mode.is64 && code.positionIndependent && (depth > 0 || !code.isNear(symbol));
    if (this.symbol !== NONE || (needsRegister && this.base !== NONE && this.index !== NONE)) return false;
    this.symbol = needsRegister ? NONE : address;
    if (!this.addDisplacement(body.symbolOffset(address))) {
      this.symbol = NONE;
      return false;
    }
    return !needsRegister || this.addRegister(body.address(symbol, 0, this.mode.word));
  }

  private addRegister(value: Value): boolean {
    if (this.base === NONE) this.base = value;
    else if (this.index === NONE) this.index = value;
    else return false;
    return true;
  }
}
