import { expect, test } from 'vitest';
import { expectMisuse, interpreted, MACHINES, plain } from '../machines.ts';

/** Shortens the calls that every test makes. Each instruction method gets its ID, and joins the current block. */
function sketch(ctx) {
  const b = ctx.newIrBuilder();
  const node = (method, ...args) => {
    const id = b.genSym();
    b[method](id, ...args);
    return id;
  };
  let instructions = [];
  const emit = (method, ...args) => void instructions.push(node(method, ...args));
  const value = (method, ...args) => {
    const result = b.genSym();
    emit(method, result, ...args);
    return result;
  };
  const listed = (method, ...args) => {
    const result = b.genSym();
    emit(method, [result], ...args);
    return result;
  };
  const block = (types, fill, id = b.genSym(), exception = null) => {
    const params = types.map(() => b.genSym());
    instructions = [];
    fill(...params);
    b.newBb(id, params, types, exception, instructions);
    return id;
  };
  const func = (name, signature, ...blocks) => {
    b.newFuncVer(b.genSym(`${name}.v1`), b.genSym(name), blocks);
    b.newFunc(b.genSym(name), signature);
  };
  const show = (...values) => emit('newTrap', [], [], null, node('newKeepaliveClause', values));
  const int = (number, type = '@i64') => node('newConstInt', type, number);
  const to = (target, ...args) => node('newDestClause', target, args);
  return { b, node, emit, value, listed, block, func, show, int, to };
}

const shown = (log) => log.map(([, ...values]) => values);

export function describeBuilder() {
  test('types and constants', () => {
    const { ctx, int } = interpreted();
    const { b, node } = sketch(ctx);
    const named = (name, method, ...args) => {
      b[method](b.genSym(name), ...args);
      return b.genSym(name);
    };
    const [single, double, wide] = [node('newTypeFloat'), node('newTypeDouble'), node('newTypeInt', 128)];
    const signature = node('newFuncsig', [single], [double, wide]);
    const fields = [
      ...['newTypeUptr', 'newTypeIref', 'newTypeWeakref'].map((method) => node(method, node('newTypeVoid'))),
      ...['newTypeUfuncptr', 'newTypeFuncref'].map((method) => node(method, signature)),
      ...['Tagref64', 'Threadref', 'Stackref', 'Framecursorref', 'Irbuilderref'].map((kind) =>
        node(`newType${kind}`),
      ),
      node('newTypeArray', single, 2n),
      node('newTypeVector', double, 2),
      node('newTypeRef', b.genSym('@all')),
    ];
    named('@all', 'newTypeHybrid', fields, wide);
    const members = [
      node('newConstFloat', single, 0.5),
      node('newConstDouble', double, -2.25),
      node('newConstIntEx', wide, [3n, 1n]),
    ];
    named('@triple', 'newConstSeq', node('newTypeStruct', [single, double, wide]), members);
    named('@nothing', 'newConstNull', '@object');
    const cell = node('newGlobalCell', wide);
    b.load();

    const all = ctx.getIref(ctx.newHybrid('@all', int(1)));
    expect(
      fields.map((_, index) => ctx.load('NOT_ATOMIC', ctx.getFieldIref(all, index)).kind).join(' '),
    ).toBe(
      'uptr iref ref ufuncptr funcref tagref64 threadref stackref framecursorref irbuilderref array vector ref',
    );
    const triple = ctx.handleFromConst('@triple');
    expect([0, 1, 2].map((index) => plain(ctx, ctx.extractValue(triple, index)))).toEqual([
      0.5,
      -2.25,
      2n ** 64n + 3n,
    ]);
    expect(ctx.refEq(ctx.handleFromConst('@nothing'), ctx.handleFromConst('@null'))).toBe(true);
    expect([ctx.nameOf(cell), plain(ctx, ctx.load('NOT_ATOMIC', ctx.handleFromGlobal(cell)))]).toEqual([
      null,
      0n,
    ]);
  });

  test.each(MACHINES)('arithmetic, aggregates and memory: $label', ({ start }) => {
    const { ctx, run } = start(`
      .typedef @pair = struct<@i32 @i64> .const @p <@pair> = {1 2} .typedef @list = hybrid<@i8 @i64> .typedef @row = array<@i64 3>
      .typedef @v = vector<@i32 2> .const @v1 <@v> = {10 20} .const @mask <@v> = {3 0}`);
    const { b, emit, value, block, func, show, int } = sketch(ctx);
    const entry = block([], () => {
      const sum = value('newBinop', 'SUB', '@i64', int(2), int(9));
      const picked = value(
        'newSelect',
        '@i1',
        '@i64',
        value('newCmp', 'SLT', '@i64', sum, int(0)),
        int(1),
        int(2),
      );
      show(sum, picked, value('newConv', 'SITOFP', '@i64', '@double', sum));
      const inserted = value('newInsertelement', '@v', '@i64', '@v1', int(1), int(30, '@i32'));
      const mixed = value('newShufflevector', '@v', '@v', '@v1', inserted, '@mask');
      show(
        value('newExtractvalue', '@pair', 1, value('newInsertvalue', '@pair', 1, '@p', sum)),
        value('newExtractelement', '@v', '@i64', mixed, int(0)),
      );

      const itemsOf = (list) => value('newGetvarpartiref', false, '@list', list);
      const places = [
        value('newGetfieldiref', false, '@pair', 1, value('newGetiref', '@pair', value('newNew', '@pair'))),
        value('newGetelemiref', false, '@row', '@i64', value('newAlloca', '@row'), int(2)),
        itemsOf(value('newAllocahybrid', '@list', '@i64', int(2))),
        value(
          'newShiftiref',
          false,
          '@i64',
          '@i64',
          itemsOf(value('newGetiref', '@list', value('newNewhybrid', '@list', '@i64', int(3)))),
          int(2),
        ),
      ];
      for (const [index, place] of places.entries())
        emit('newStore', false, 'RELAXED', '@i64', place, int(index + 1));
      emit('newFence', 'SEQ_CST');
      const succeeded = b.genSym();
      const old = value(
        'newCmpxchg',
        succeeded,
        false,
        false,
        'SEQ_CST',
        'RELAXED',
        '@i64',
        places[0],
        int(1),
        int(5),
      );
      show(old, succeeded, value('newAtomicrmw', false, 'SEQ_CST', 'ADD', '@i64', places[1], int(4)));
      show(...places.map((place) => value('newLoad', false, 'NOT_ATOMIC', '@i64', place)));
      emit('newRet', []);
    });
    func('@main', '@v_v', entry);
    b.load();
    expect(shown(run('@main', []))).toEqual([
      [-7n, 1n, -7],
      [-7n, 30n],
      [1n, -1n, 2n],
      [5n, 6n, 3n, 4n],
    ]);
  });

  test.each(MACHINES)('branches, calls, exceptions and watchpoints: $label', ({ start }) => {
    const {
      ctx,
      int: handle,
      run,
    } = start('.typedef @pointer = ufuncptr<@i_i>', { imports: { 'two times': (x) => 2n * x } });
    const { b, node, emit, value, listed, block, func, show, int, to } = sketch(ctx);
    const twice = node('newConstExtern', '@pointer', 'two times');
    func(
      '@double',
      '@i_i',
      block(['@i64'], (x) => emit('newRet', [listed('newCcall', 'DEFAULT', '@pointer', '@i_i', twice, [x])])),
    );
    func(
      '@forward',
      '@i_i',
      block(['@i64'], (x) => emit('newTailcall', '@i_i', '@double', [x])),
    );
    func(
      '@fail',
      '@v_v',
      block([], () => emit('newThrow', '@null')),
    );
    const exposed = node('newExpFunc', '@forward', 'DEFAULT', int(0));
    const done = block(['@i64'], (x) => [show(x), emit('newRet', [])]);
    const exception = b.genSym();
    const caught = block([], () => emit('newBranch', to(done, int(-1))), b.genSym(), exception);
    const cases = [
      block([], () =>
        emit('newBranch', to(done, listed('newCcall', 'DEFAULT', '@pointer', '@i_i', exposed, [int(21)]))),
      ),
      block([], () =>
        emit('newCall', [], '@v_v', '@fail', [], node('newExcClause', to(done, int(0)), to(caught))),
      ),
      block([], () => emit('newWpbranch', 3, to(done, int(30)), to(done, int(31)))),
      block([], () => emit('newWatchpoint', 3, [], [], to(done, int(40)), to(done, int(41)), to(caught))),
    ];
    const otherwise = block(['@i64'], (x) =>
      emit('newBranch2', value('newCmp', 'EQ', '@i64', x, int(4)), to(done, int(50)), to(done, int(51))),
    );
    const entry = block(['@i64'], (x) =>
      emit(
        'newSwitch',
        '@i64',
        x,
        to(otherwise, x),
        cases.map((_, index) => int(index)),
        cases.map((each) => to(each)),
      ),
    );
    func('@main', '@i_v', entry, ...cases, otherwise, caught, done);
    b.load();
    const results = () => [0, 1, 2, 3, 4, 5].map((x) => Number(run('@main', [handle(x)]).at(-1)[1]));
    expect(results()).toEqual([42, -1, 30, 40, 50, 51]);
    ctx.enableWatchpoint(3);
    expect(results()).toEqual([42, -1, 31, 41, 50, 51]);
  });

  test.each(MACHINES)('stacks and threads: $label', ({ start }) => {
    const { ctx, run } = start('.funcsig @s_v = (@stack) -> ()');
    const { b, node, emit, value, listed, block, func, show, int, to } = sketch(ctx);
    const common = (name, signatures, args) => listed('newComminst', name, [], [], signatures, args);
    const passing = (types, values) => node('newNscPassValues', types, values);
    func(
      '@worker',
      '@i_v',
      block(['@i64'], (x) => [show(x), emit('newRet', [])]),
    );
    const coroutine = block(['@stack'], (from) => {
      emit('newSwapstack', [], from, node('newCscRetWith', []), passing(['@i64'], [int(6)]));
      emit('newSwapstack', [], from, node('newCscKillOld'), node('newNscThrowExc', '@null'));
    });
    func('@coroutine', '@s_v', coroutine);
    const never = block([], () => emit('newRet', []));
    const caught = block(['@i64'], (x) => {
      value('newNewthread', common('@uvm.new_stack', ['@i_v'], ['@worker']), '@null', passing(['@i64'], [x]));
      emit('newRet', []);
    });
    const entry = block([], () => {
      const [self, other] = [
        common('@uvm.current_stack', [], []),
        common('@uvm.new_stack', ['@s_v'], ['@coroutine']),
      ];
      const x = listed('newSwapstack', other, node('newCscRetWith', ['@i64']), passing(['@stack'], [self]));
      emit(
        'newSwapstack',
        [],
        other,
        node('newCscRetWith', []),
        passing([], []),
        node('newExcClause', to(never), to(caught, x)),
      );
    });
    func('@main', '@v_v', entry, never, caught);
    b.load();
    expect(shown(run('@main', []))).toEqual([[6n]]);
  });

  test('a builder redefines a loaded function, and an aborted or faulty one leaves no trace', () => {
    const { ctx, run } = interpreted('.funcdecl @main <@v_v>');
    const define = (result) => {
      const parts = sketch(ctx);
      const { b, block, emit, show, int } = parts;
      b.newFuncVer(b.genSym('@second'), b.genSym('@main'), [
        block([], () => [show(int(2)), emit('newRet', result)]),
      ]);
      return parts;
    };
    const aborted = define([]).b;
    aborted.abort();
    expectMisuse(() => aborted.load(), 'MuIRBuilder.load', 'closed');
    expectMisuse(() => define(['@null']).b.load(), 'MuIRBuilder.load', 'bad-bundle', 'RET');
    const { b, node } = define([]);
    expectMisuse(() => b.newTypeRef(b.genSym(), 12345), 'MuIRBuilder.newTypeRef', 'unknown-name');
    expectMisuse(
      () => b.newTypeVoid(node('newTypeVoid')),
      'MuIRBuilder.newTypeVoid',
      'bad-argument',
      'already defined',
    );
    expectMisuse(() => ctx.idOf('@second'), 'MuCtx.idOf', 'unknown-name');
    const odd = b.genSym('@odd "name"\n}');
    b.newConstInt(odd, '@i8', 1);
    b.load();
    expect([shown(run('@main', [])), ctx.nameOf(odd)]).toEqual([[[2n]], '@odd "name"\n}']);
  });
}
