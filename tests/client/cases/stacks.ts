import { describe, expect, test } from 'vitest';
import { thrownBy } from '../../runtime/engines.ts';
import { expectMisuse, MACHINES, plain } from '../machines.ts';

const REPORT = `
.funcdef @report VERSION %v1 <@i_v> { %entry(<@i64> %x): [%result] TRAP <> KEEPALIVE(%x) RET () }
.funcdef @main VERSION %v1 <@i_v> {
  %entry(<@i64> %x):
    %y = [%call] CALL <@i_i> @f (%x) EXC(%fine(%y) %caught()) KEEPALIVE(%x)
  %fine(<@i64> %y): TAILCALL <@i_v> @report (%y)
  %caught() [%exception]: [%caught] TRAP <> KEEPALIVE(%exception) RET ()
}`;

const adds = (name, amount, version = 'v1') =>
  `.funcdef @${name} VERSION %${version} <@i_i> { %entry(<@i64> %x): %y = ADD <@i64> %x ${amount} RET %y }`;

const ASKS =
  '.funcdef @f VERSION %v1 <@i_i> { %entry(<@i64> %x): %y = [%ask] TRAP <@i64> KEEPALIVE(%x) RET %y }';

function traps({ start }) {
  test('a handler passes values, throws, or ends the thread', () => {
    const { int, run } = start(REPORT + ASKS);
    const passing = ({ ctx, stack }) => ({ stack, values: [ctx.handleFromInt(8, 64)] });
    const throwing = ({ ctx, stack }) => ({ stack, exception: ctx.newFixed('@i8') });
    expect(run('@main', [int(1)], { ask: passing })).toEqual([
      ['ask', 1n],
      ['result', 8n],
    ]);
    expect(run('@main', [int(2)], { ask: throwing })).toEqual([
      ['ask', 2n],
      ['caught', 'ref'],
    ]);
    expect(run('@main', [int(3)], { ask: () => 'exit' })).toEqual([['ask', 3n]]);
    expectMisuse(() => run('@main', [int(4)]), 'the trap handler', 'bad-state', 'other types');
  });

  test('a stack that a thread has left is resumed by another, or killed', () => {
    const { vm, ctx, int, run } = start(`${REPORT} ${ASKS} .global @parked <@stack>`);
    const park = ({ ctx, stack }) => {
      ctx.store('NOT_ATOMIC', ctx.handleFromGlobal('@parked'), stack);
      return 'exit';
    };
    const parked = () => ctx.load('NOT_ATOMIC', ctx.handleFromGlobal('@parked'));
    const log = run('@main', [int(1)], { ask: park });
    ctx.newThreadExc(parked(), null, ctx.newFixed('@i8'));
    vm.execute();
    expect(log).toEqual([
      ['ask', 1n],
      ['caught', 'ref'],
    ]);
    run('@main', [int(1)], { ask: park });
    ctx.killStack(parked());
    expectMisuse(() => ctx.newCursor(parked()), 'MuCtx.newCursor', 'bad-state', 'dead');
  });

  test("the client reads and sets a thread's local object", () => {
    const { vm, ctx, run } = start(`.funcdef @main VERSION %v1 <@v_v> {
      %entry():
        [%change] TRAP <>
        %local = COMMINST @uvm.get_threadlocal ()  %place = GETIREF <@i64> %local  %value = LOAD <@i64> %place
        [%seen] TRAP <> KEEPALIVE(%value)
        RET ()
    }`);
    const change = ({ ctx, thread }) => {
      const local = ctx.newFixed('@i64');
      ctx.store('NOT_ATOMIC', ctx.getIref(local), ctx.handleFromInt(5, 64));
      ctx.setThreadlocal(thread, local);
    };
    expect(run('@main', [], { change })).toEqual([['change'], ['seen', 5n]]);
    const local = ctx.newFixed('@i64');
    const thread = ctx.newThreadNor(ctx.newStack(ctx.handleFromFunc('@main')), local, []);
    expect(ctx.refEq(ctx.getThreadlocal(thread), local)).toBe(true);
    vm.execute();
    expectMisuse(() => ctx.getThreadlocal(thread), 'MuCtx.getThreadlocal', 'bad-state', 'ended');
  });

  test('a watchpoint is switched while a loop runs, even before its code is loaded', () => {
    const { ctx, run } = start();
    ctx.enableWatchpoint(9);
    ctx.loadBundle(`.funcdef @main VERSION %v1 <@v_v> {
      %entry(): BRANCH %loop(0)
      %loop(<@i64> %i): [%watched] WATCHPOINT 9 <> %next(%i) %next(%i) KEEPALIVE(%i)
      %next(<@i64> %i): %j = ADD <@i64> %i 1  SWITCH <@i64> %j %loop(%j) { 3 %pause(%j) 5 %done() }
      %pause(<@i64> %i): [%pause] TRAP <>  BRANCH %loop(%i)
      %done(): RET ()
    }`);
    const watched = ({ ctx, watchpoint }) => ctx.disableWatchpoint(watchpoint);
    const pause = ({ ctx }) => ctx.enableWatchpoint(9);
    expect(run('@main', [], { watched, pause })).toEqual([['watched', 0n], ['pause'], ['watched', 3n]]);
  });
}

function redefinition({ start }) {
  test('running frames keep their version, and calls and old funcrefs get the new one', () => {
    const { ctx, int, run } = start(`${REPORT} .global @saved <funcref<@i_i>>
      .funcdef @f VERSION %v1 <@i_i> {
        %entry(<@i64> %x):
          STORE <funcref<@i_i>> @saved @f
          [%redefine] TRAP <>
          %old = LOAD <funcref<@i_i>> @saved
          %y = CALL <@i_i> %old (%x)  %z = CALL <@i_i> @f (%y)  %w = ADD <@i64> %z 1000
          RET %w
      }`);
    const before = ctx.handleFromFunc('@f');
    const redefine = ({ ctx }) => ctx.loadBundle(adds('f', 10, 'v2'));
    expect(run('@main', [int(1)], { redefine })).toEqual([['redefine'], ['result', 1021n]]);
    expect(run('@main', [int(1)])).toEqual([['result', 11n]]);
    expect(ctx.refEq(before, ctx.handleFromFunc('@f'))).toBe(true);
  });

  test('a function with no definition traps with its arguments, and is tried again', () => {
    const { vm, int, run, spawn } = start(`${REPORT} .funcdecl @f <@i_i>`);
    spawn('@main', int(1));
    expect(thrownBy(() => vm.execute()).message).toContain('@f has no definition');
    const define = ({ ctx, cursor }) => {
      expect([ctx.curFuncVer(cursor), ctx.curInst(cursor)]).toEqual([0, 0]);
      ctx.loadBundle(adds('f', 2));
    };
    expect(run('@main', [int(5)], { '@f': define })).toEqual([
      ['@f', 5n],
      ['result', 7n],
    ]);
  });

  test('a bundle that fails to load changes nothing', () => {
    const { ctx, int, run } = start(REPORT + adds('f', 1));
    const rest = `${adds('f', 2, 'v2')} .typedef @fresh = int<7> .global @cell <@fresh>`;
    const faults = [
      ['.funcdef @g <@i_i> { %entry(<@i64> %x): RET 1.5 }', 'error: this is not a value'],
      ['.funcdef @report <@i_i> { %entry(<@i64> %x): RET %x }', 'already something else'],
      ['.const @null <@i8> = 1', '@null is already loaded, with another value'],
      ['.const @c <ufuncptr<@v_v>> = EXTERN "no_such_symbol"', 'nothing defines @no_such_symbol'],
    ];
    for (const [fault, text] of faults)
      expectMisuse(() => ctx.loadBundle(`${rest} ${fault}`), 'MuCtx.loadBundle', 'bad-bundle', text);
    expectMisuse(() => ctx.idOf('@fresh'), 'MuCtx.idOf', 'unknown-name');
    expect(run('@main', [int(1)])).toEqual([['result', 2n]]);
    ctx.loadBundle(rest);
    expect(run('@main', [int(1)])).toEqual([['result', 3n]]);
  });

  test('internal functions of different bundles may share a name', () => {
    const { ctx, int, run } = start(`${REPORT} .funcdecl @f <@i_i>`);
    for (const amount of [1, 2]) {
      ctx.loadBundle(`${adds('step', amount).replace('{', 'INTERNAL {')}
        .funcdef @f <@i_i> { %entry(<@i64> %x): %y = CALL <@i_i> @step (%x) RET %y }`);
      expect(run('@main', [int(10)])).toEqual([['result', BigInt(10 + amount)]]);
    }
  });
}

function replacement({ start }) {
  test('cursors see every frame with its keep-alives', () => {
    const { int, run } = start(`${REPORT}
      .funcdef @f VERSION %v1 <@i_i> {
        %entry(<@i64> %n): %isZero = EQ <@i64> %n 0  BRANCH2 %isZero %bottom() %more(%n)
        %bottom(): [%look] TRAP <>  RET 0
        %more(<@i64> %n):
          %m = SUB <@i64> %n 1  %half = SITOFP <@i64 @double> %n
          %r = [%again] CALL <@i_i> @f (%m) KEEPALIVE(%n %half)
          RET %r
      }`);
    const frames = [];
    const look = ({ ctx, cursor }) => {
      const walker = ctx.copyCursor(cursor);
      for (let depth = 0; depth < 3; depth++) {
        ctx.nextFrame(walker);
        const names = [ctx.curFunc(walker), ctx.curFuncVer(walker), ctx.curInst(walker)].map((id) =>
          ctx.nameOf(id),
        );
        frames.push([...names, ...ctx.dumpKeepalives(walker).map((value) => plain(ctx, value))]);
      }
      expectMisuse(() => ctx.nextFrame(walker), 'MuCtx.nextFrame', 'bad-state', 'bottom');
      ctx.closeCursor(walker);
      expectMisuse(() => ctx.curFunc(walker), 'MuCtx.curFunc', 'closed');
      expect(ctx.nameOf(ctx.curInst(cursor))).toBe('@f.v1.bottom.look');
    };
    run('@main', [int(2)], { look });
    expect(frames).toEqual([
      ['@f', '@f.v1', '@f.v1.more.again', 1n, 1],
      ['@f', '@f.v1', '@f.v1.more.again', 2n, 2],
      ['@main', '@main.v1', '@main.v1.entry.call', 2n],
    ]);
  });

  test('a frame is popped, and replaced by frames that feed each other', () => {
    const { int, run } = start(`${REPORT} ${ASKS} ${adds('one', 1)} ${adds('ten', 10)}`);
    const ask = ({ ctx, stack, cursor, kept }) => {
      const popped = ctx.copyCursor(cursor);
      ctx.nextFrame(cursor);
      ctx.popFramesTo(cursor);
      expectMisuse(() => ctx.curFunc(popped), 'MuCtx.curFunc', 'bad-state', 'popped');
      expectMisuse(() => ctx.pushFrame(stack, ctx.handleFromFunc('@report')), 'MuCtx.pushFrame', 'bad-state');
      for (const name of ['@one', '@one', '@ten']) ctx.pushFrame(stack, ctx.handleFromFunc(name));
      const fresh = ctx.newCursor(stack);
      expect([ctx.nameOf(ctx.curFuncVer(fresh)), ctx.curInst(fresh)]).toEqual(['@ten.v1', 0]);
      ctx.nextFrame(fresh);
      ctx.popFramesTo(fresh);
      ctx.pushFrame(stack, ctx.handleFromFunc('@ten'));
      expect(ctx.nameOf(ctx.curFunc(cursor))).toBe('@main');
      return { stack, values: kept };
    };
    expect(run('@main', [int(100)], { ask })).toEqual([
      ['ask', 100n],
      ['result', 112n],
    ]);
  });

  test('an exception passes through pushed frames, and roots below them stay alive', () => {
    const { int, run } = start(`${REPORT} ${adds('one', 1)}
      .funcdef @throws <@i_i> { %entry(<@i64> %x): %e = NEW <@i64> THROW %e }
      .funcdef @allocates <@i_i> { %entry(<@i64> %x): %e = NEW <@i64> TRAP <> KEEPALIVE(%e) RET %x }
      .funcdef @f VERSION %v1 <@i_i> {
        %entry(<@i64> %x):
          %box = NEW <@i64>  %place = GETIREF <@i64> %box  STORE <@i64> %place 7
          %y = [%ask] TRAP <@i64> KEEPALIVE(%x %box)
          %z = LOAD <@i64> %place  %sum = ADD <@i64> %y %z
          RET %sum
      }`);
    const pushing = (name) => ({
      ask({ ctx, stack, kept }) {
        for (const each of ['@one', name]) ctx.pushFrame(stack, ctx.handleFromFunc(each));
        return { stack, values: [kept[0]] };
      },
    });
    expect(run('@main', [int(1)], pushing('@allocates')).at(-1)).toEqual(['result', 9n]);
    for (let round = 0; round < 2; round++)
      expect(run('@main', [int(1)], pushing('@throws')).at(-1)).toEqual(['caught', 'ref']);
  });

  test.each([2, 14])('a popped call with arguments on the stack gets its %i results', (count) => {
    const types = Array.from({ length: count }, (_, index) => (index % 2 ? '@double' : '@i64')).join(' ');
    const names = Array.from({ length: count }, (_, index) => `%r${index}`).join(' ');
    const { int, run } = start(`.funcsig @wide = (${'@i64 '.repeat(12)}) -> (${types}) .funcdecl @f <@wide>
      .funcdef @main VERSION %v1 <@i_v> {
        %entry(<@i64> %x): (${names}) = CALL <@wide> @f (${'%x '.repeat(12)})  [%got] TRAP <> KEEPALIVE(%x ${names})  RET ()
      }`);
    const expected = Array.from({ length: count }, (_, index) => (index % 2 ? index / 2 : BigInt(index)));
    const skip = ({ ctx, stack, cursor }) => {
      ctx.nextFrame(cursor);
      ctx.popFramesTo(cursor);
      return {
        stack,
        values: expected.map((each, index) =>
          index % 2 ? ctx.handleFromDouble(each) : ctx.handleFromInt(each, 64),
        ),
      };
    };
    expect(run('@main', [int(77)], { '@f': skip }).at(-1)).toEqual(['got', 77n, ...expected]);
  });

  test('a frame is pushed on a coroutine, which an inline swap then resumes', () => {
    const { run } = start(`${adds('ten', 10)}
      .funcdef @coroutine <(@stack) -> ()> {
        %entry(<@stack> %from):
          %x = SWAPSTACK %from RET_WITH <@i64> PASS_VALUES <> ()
          SWAPSTACK %from KILL_OLD PASS_VALUES <@i64> (%x)
      }
      .funcdef @main VERSION %v1 <@v_v> {
        %entry():
          %self = COMMINST @uvm.current_stack ()
          %other = COMMINST @uvm.new_stack <[(@stack) -> ()]> (@coroutine)
          SWAPSTACK %other RET_WITH <> PASS_VALUES <@stack> (%self)
          [%push] TRAP <> KEEPALIVE(%other)
          %y = SWAPSTACK %other RET_WITH <@i64> PASS_VALUES <@i64> (1)
          [%result] TRAP <> KEEPALIVE(%y)
          RET ()
      }`);
    const push = ({ ctx, kept }) => ctx.pushFrame(kept[0], ctx.handleFromFunc('@ten'));
    expect(run('@main', [], { push }).at(-1)).toEqual(['result', 11n]);
  });
}

function exposure({ start, label }) {
  test('an exposed function gets its cookie, and its caller looks like a native frame', () => {
    const { vm, ctx, int, run, spawn } =
      start(`${REPORT} .typedef @pointer = ufuncptr<@i_i> .global @callee <@pointer>
      .expose @fixed = @cookie #DEFAULT 100
      .funcdef @cookie VERSION %v1 <@i_i> {
        %entry(<@i64> %x): [%inside] TRAP <>  %c = COMMINST @uvm.native.get_cookie ()  %y = ADD <@i64> %x %c  RET %y
      }
      .funcdef @f VERSION %v1 <@i_i> {
        %entry(<@i64> %x): %p = LOAD <@pointer> @callee  %y = CCALL #DEFAULT <@pointer @i_i> %p (%x)  RET %y
      }`);
    const inside = ({ ctx, cursor }) => {
      ctx.nextFrame(cursor);
      expect(ctx.curFunc(cursor)).toBe(0);
      ctx.nextFrame(cursor);
      expect(ctx.nameOf(ctx.curFunc(cursor))).toBe('@f');
      expectMisuse(() => ctx.popFramesTo(cursor), 'MuCtx.popFramesTo', 'bad-state', 'native');
    };
    const through = (pointer) => {
      ctx.store('NOT_ATOMIC', ctx.handleFromGlobal('@callee'), pointer);
      return run('@main', [int(1)], { inside }).at(-1)[1];
    };
    const [first, second] = [20, 30].map((cookie) =>
      ctx.expose(ctx.handleFromFunc('@cookie'), 'DEFAULT', int(cookie)),
    );
    expect([ctx.handleFromExpose('@fixed'), first, second].map(through)).toEqual([101n, 21n, 31n]);
    ctx.unexpose('DEFAULT', second);
    spawn('@main', int(1));
    expect(thrownBy(() => vm.execute()).kind).toBe('bad-jump');
    expectMisuse(() => ctx.unexpose('DEFAULT', second), 'MuCtx.unexpose', 'bad-argument');
  });

  test.runIf(label.includes('native'))('frames are found under foreign code that a tail call reached', () => {
    const { int, run } = start(`${REPORT}
      .typedef @p = uptr<@void> .funcsig @order = (@p @p) -> (@i32)
      .funcsig @sorts = (@p @i64 @i64 ufuncptr<@order>) -> ()
      .const @qsort <ufuncptr<@sorts>> = EXTERN "qsort" .const @labs <ufuncptr<@i_i>> = EXTERN "labs"
      .data @pair 16 = ""
      .funcdef @compare <@order> { %entry(<@p> %a <@p> %b): %waste = NEW <@i64> [%look] TRAP <> KEEPALIVE(%waste) RET 0 }
      .const @none <@i64> = 0 .expose @byNothing = @compare #DEFAULT @none
      .funcdef @sort <@sorts> #C {
        %entry(<@p> %base <@i64> %count <@i64> %size <ufuncptr<@order>> %by):
          %width = CCALL #DEFAULT <ufuncptr<@i_i> @i_i> @labs (%size)
          TAILCALL <@sorts> @qsort (%base %count %width %by)
      }
      .funcdef @f <@i_i> {
        %entry(<@i64> %x):
          %box = NEW <@i64> %cell = GETIREF <@i64> %box STORE <@i64> %cell %x
          CCALL #DEFAULT <ufuncptr<@sorts> @sorts> @sort (@pair 2 -8 @byNothing) KEEPALIVE(%box)
          %kept = LOAD VOLATILE <@i64> %cell
          RET %kept
      }`);
    expect(run('@main', [int(5)]).at(-1)).toEqual(['result', 5n]);
  });

  test('an extern constant names an import, or a function of the C library', () => {
    const { int, run } = start(
      `${REPORT} .funcsig @d_d = (@double) -> (@double)
      .const @twice <ufuncptr<@i_i>> = EXTERN "twice" .const @up <ufuncptr<@d_d>> = EXTERN "exp2"
      .funcdef @f <@i_i> {
        %entry(<@i64> %x):
          %y = CCALL #DEFAULT <ufuncptr<@i_i> @i_i> @twice (%x)  %d = SITOFP <@i64 @double> %y
          %e = CCALL #DEFAULT <ufuncptr<@d_d> @d_d> @up (%d)  %z = FPTOSI <@double @i64> %e
          RET %z
      }`,
      { imports: { twice: (x) => 2n * x } },
    );
    expect(run('@main', [int(5)])).toEqual([['result', 1024n]]);
  });
}

export function describeStacks() {
  describe.each(MACHINES)('$label', (machine) => {
    for (const group of [traps, redefinition, replacement, exposure]) group(machine);
  });
}
