import { Flag, type Instruction, OPCODES, Op, type Opcode, type Type, type Value } from '@muster/core-ir';
import { createFromHeader } from '@muster/core-ir/internal';
import { ArithmeticBuilder } from './arithmetic.js';
import { type Computed, type Declared, hasType, type Operand } from './operands.js';
import { arrayOf, i64, ptr, ref, type ValueType } from './value-types.js';

interface Place {
  readonly type: ValueType;
  readonly address: Value;
  readonly flags: number;
}

/** Objects, arrays, globals and raw memory. */
export class MemoryBuilder extends ArithmeticBuilder {
  /** A new struct on the heap. Fields that are not given are zero or null. */
  new(type: ValueType, fields: Readonly<Record<string, Operand>> = {}): Computed {
    if (type.kind === 'ref') throw this.misuse('new needs a struct, not the type of a reference to one');
    const object = this.computed(ref(type), this.catchable(this.typed(Op.NEW, [this.irType(type)], [])));
    for (const [name, value] of Object.entries(fields)) this.write(this.field(object, name), value, false);
    return object;
  }

  newArray(element: ValueType, length: Operand): Computed {
    const type = arrayOf(element);
    const count = this.index(length);
    const isNegative = this.lt(count, 0).value;
    if (!this.body.isConstantEqual(isNegative, 0)) this.failIf(isNegative, 'NEGATIVE_ARRAY_LENGTH');
    const allocation = this.typed(
      Op.NEWHYBRID,
      [this.irType(type.element as ValueType), this.irType(i64)],
      [count.value],
    );
    const array = this.computed(type, this.catchable(allocation));
    this.write(this.field(array, 'length'), count, false);
    return array;
  }

  /** As an `i64`. */
  length(array: Computed): Computed {
    return this.read(this.field(array, 'length'));
  }

  /** A struct's field, by name; or an array's element, with a check of its bounds. */
  get(object: Computed, key: Operand): Computed {
    return this.read(this.part(object, key));
  }

  set(object: Computed, key: Operand, value: Operand): void {
    if (key === 'length' && object.type.element?.kind === 'hybrid')
      throw this.misuse("an array's length cannot change");
    this.write(this.part(object, key), value);
  }

  getGlobal(global: Declared): Computed {
    return this.read(this.cell(global));
  }

  setGlobal(global: Declared, value: Operand): void {
    this.write(this.cell(global), value);
  }

  /** The element at `index` from a pointer, with no check. */
  load(type: ValueType, pointer: Operand, index: Operand = 0): Computed {
    return this.read(this.pointee(type, pointer, index));
  }

  store(type: ValueType, pointer: Operand, index: Operand, value: Operand): void {
    this.write(this.pointee(type, pointer, index), value);
  }

  /** Adds an instruction whose results follow from the types that the text form would have in brackets. */
  protected typed(
    op: Opcode,
    written: readonly Type[],
    operands: readonly Value[],
    immediate: number = 0,
    flags: number = 0,
  ): Instruction {
    const { body, emit } = this;
    const inst = createFromHeader({
      body,
      types: body.types,
      info: OPCODES[op],
      flags,
      immediate,
      written,
      passed: [],
    });
    body.setArgs(inst, operands);
    body.setPosition(inst, emit.position);
    body.insert(inst, emit.block, emit.before);
    return inst;
  }

  private read({ type, address, flags }: Place): Computed {
    return this.computed(type, this.catchable(this.typed(Op.LOAD, [this.irType(type)], [address], 0, flags)));
  }

  private write({ type, address, flags }: Place, value: Operand, mayBeNull: boolean = true): void {
    const store = this.typed(Op.STORE, [this.irType(type)], [address, this.valueOf(value, type)], 0, flags);
    if (mayBeNull) this.catchable(store);
  }

  /** One that is too wide for an `i64` becomes the nearest, which is as far out of range. */
  private index(index: Operand): Computed {
    if (!(hasType(index) && 'value' in index && index.type.kind === 'int')) return this.constant(i64, index);
    const narrow = this.convert(index, i64);
    if ((index.type.bits as number) <= 64) return narrow;
    const nearest = this.select(this.lt(index, 0), this.constant(i64, -1), 2n ** 63n - 1n);
    return this.select(this.eq(this.convert(narrow, index.type), index), narrow, nearest);
  }

  private part(object: Computed, key: Operand): Place {
    return typeof key === 'string' ? this.field(object, key) : this.element(object, this.index(key));
  }

  private interior(object: Computed): [referent: Type, address: Value] {
    const referent = this.irType(object.type.element as ValueType);
    return [referent, this.typed(Op.GETIREF, [referent], [this.valueOf(object, object.type)])];
  }

  private field(object: Computed, name: string): Place {
    const fields = (object.type.kind === 'ref' && object.type.element?.fields) || {};
    const names = Object.keys(fields);
    if (!names.includes(name))
      throw this.misuse(
        `${this.describe(object.type)} has no field "${name}"${names.length > 0 ? `, only ${names.join(', ')}` : ''}`,
      );
    const [referent, address] = this.interior(object);
    return {
      type: fields[name],
      address: this.typed(Op.GETFIELDIREF, [referent], [address], names.indexOf(name)),
      flags: 0,
    };
  }

  private element(array: Computed, index: Computed): Place {
    const type = array.type.element?.kind === 'hybrid' && array.type.element.element;
    if (!type) throw this.misuse(`${this.describe(array.type)} is not an array`);
    this.failIf(this.uge(index, this.length(array)).value, 'INDEX_OUT_OF_BOUNDS');
    const [referent, address] = this.interior(array);
    return this.shifted(type, this.typed(Op.GETVARPARTIREF, [referent], [address]), index, 0);
  }

  private pointee(type: ValueType, pointer: Operand, index: Operand): Place {
    const first = this.valueOf(pointer, ptr);
    this.catchNull(first);
    return this.shifted(type, first, this.index(index), Flag.PTR);
  }

  private shifted(type: ValueType, first: Value, index: Computed, flags: number): Place {
    return {
      type,
      address: this.typed(
        Op.SHIFTIREF,
        [this.irType(type), this.irType(i64)],
        [first, index.value],
        0,
        flags,
      ),
      flags,
    };
  }

  private cell(global: Declared): Place {
    const symbol = this.context.symbolOf(global);
    if (symbol.kind !== 'cell') throw this.misuse(`${global.name} is not a global`);
    return { type: global.type, address: this.body.address(symbol), flags: 0 };
  }
}
