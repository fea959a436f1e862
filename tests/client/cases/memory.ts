import { expect, test } from 'vitest';
import { expectMisuse, interpreted, MACHINES, plain } from '../machines.ts';

const SHAPES = `
.typedef @row = array<@i32 4> .typedef @record = struct<@i8 @row> .typedef @list = hybrid<@i8 @i64>
.global @cell <@i64> .global @weak <weakref<@i64>> .global @strong <ref<@i64>>
`;

export function describeMemory() {
  test.each(MACHINES)('the client and compiled code agree on where things are: $label', ({ start }) => {
    const { ctx, int, run } = start(`${SHAPES}
      .funcdef @read <(ref<@record> ref<@list>) -> ()> {
        %entry(<ref<@record>> %record <ref<@list>> %list):
          %r = GETIREF <@record> %record  %row = GETFIELDIREF <@record 1> %r
          %third = GETELEMIREF <@row @i32> %row 2  %a = LOAD <@i32> %third
          %l = GETIREF <@list> %list  %items = GETVARPARTIREF <@list> %l
          %last = SHIFTIREF <@i64 @i32> %items 4  %b = LOAD <@i64> %last
          %c = LOAD <@i64> @cell
          [%seen] TRAP <> KEEPALIVE(%a %b %c)
          RET ()
      }`);
    const [record, list] = [ctx.newFixed('@record'), ctx.newHybrid('@list', int(5))];
    const first = ctx.getVarPartIref(ctx.getIref(list));
    const last = ctx.shiftIref(ctx.shiftIref(first, int(5, 8)), int(-1, 8));
    ctx.store('NOT_ATOMIC', ctx.getElemIref(ctx.getFieldIref(ctx.getIref(record), 1), int(2)), int(11, 32));
    ctx.store('RELEASE', last, int(22));
    ctx.store('SEQ_CST', ctx.handleFromGlobal('@cell'), int(33));
    expect(run('@read', [record, list])).toEqual([['seen', 11n, 22n, 33n]]);
    expect([ctx.refUlt(first, last), ctx.refUlt(last, first), ctx.refEq(first, last)]).toEqual([
      true,
      false,
      false,
    ]);
  });

  test('atomic operations give the old value', () => {
    const { ctx, int } = interpreted(SHAPES);
    const cell = ctx.handleFromGlobal('@cell');
    const exchange = (expected, desired) => {
      const { value, succeeded } = ctx.cmpxchg(
        'SEQ_CST',
        'RELAXED',
        false,
        cell,
        int(expected),
        int(desired),
      );
      return [plain(ctx, value), succeeded];
    };
    expect([exchange(1, 2), exchange(0, 5)]).toEqual([
      [0n, false],
      [0n, true],
    ]);
    expect(plain(ctx, ctx.atomicrmw('ACQ_REL', 'MIN', cell, int(-3)))).toBe(5n);
    ctx.fence('ACQUIRE');
    expect(plain(ctx, ctx.load('ACQUIRE', cell))).toBe(-3n);
    expectMisuse(() => ctx.fence('SOON'), 'MuCtx.fence', 'bad-argument', 'SEQ_CST');
  });

  test('a handle or a pin keeps its object alive, and only until it is given up', () => {
    const { vm, ctx } = interpreted(SHAPES);
    const weak = ctx.handleFromGlobal('@weak');
    const isAlive = () => {
      vm.collect();
      const probe = vm.newContext();
      const isNull = probe.refEq(
        probe.load('NOT_ATOMIC', probe.handleFromGlobal('@weak')),
        probe.handleFromConst('@null'),
      );
      probe.closeContext();
      return !isNull;
    };
    const object = ctx.newFixed('@i64');
    ctx.store('NOT_ATOMIC', weak, object);
    expect(isAlive()).toBe(true);
    vm.bytesAt(ctx.handleToPtr(ctx.pin(object)), 8)[1] = 1;
    ctx.deleteValue(object);
    expect(isAlive()).toBe(true);
    const again = ctx.load('NOT_ATOMIC', weak);
    ctx.unpin(again);
    expectMisuse(() => ctx.unpin(again), 'MuCtx.unpin', 'bad-state');
    expect(plain(ctx, ctx.load('NOT_ATOMIC', ctx.getIref(again)))).toBe(256n);
    ctx.closeContext();
    expect(isAlive()).toBe(false);
  });

  test('a cast changes the type, and a null or unloadable place is refused', () => {
    const { ctx, int } = interpreted(`${SHAPES} .typedef @bytes = iref<@i8> .const @nowhere <@bytes> = NULL`);
    const cell = ctx.handleFromGlobal('@cell');
    ctx.store('NOT_ATOMIC', cell, int(0x1234));
    expect(plain(ctx, ctx.load('NOT_ATOMIC', ctx.refcast(cell, '@bytes')))).toBe(0x34n);
    expectMisuse(() => ctx.refcast(cell, '@object'), 'MuCtx.refcast', 'wrong-type');
    expectMisuse(
      () => ctx.load('NOT_ATOMIC', ctx.handleFromConst('@nowhere')),
      'MuCtx.load',
      'bad-argument',
      'null',
    );
    expectMisuse(
      () => ctx.load('NOT_ATOMIC', ctx.getIref(ctx.newHybrid('@list', int(1)))),
      'MuCtx.load',
      'wrong-type',
    );
    expectMisuse(() => ctx.newHybrid('@list', int(2n ** 40n)), 'MuCtx.newHybrid', 'out-of-memory');
  });

  test('a HAIL script is run whole or not at all', () => {
    const { ctx } = interpreted(SHAPES);
    const cell = () => plain(ctx, ctx.load('NOT_ATOMIC', ctx.handleFromGlobal('@cell')));
    ctx.loadHail('.init @strong = $x  .init $x = 5  .init @cell = *$x  .new $x <@i64>');
    expect(cell()).toBe(5n);
    expectMisuse(
      () => ctx.loadHail('.init @cell = 6\n.init @strong = 7'),
      'MuCtx.loadHail',
      'bad-bundle',
      '.hail:2:17: error:',
    );
    expectMisuse(
      () => ctx.loadHail('.init @cell = 6 .newhybrid $x <@list> 4000000000'),
      'MuCtx.loadHail',
      'bad-bundle',
      'no room',
    );
    expect(cell()).toBe(5n);
  });
}
