// What the reference implementation's tests expect of its files, on any engine.
import { deepStrictEqual as equal, ok } from 'node:assert';

const passing =
  (...makers) =>
  ({ ctx, stack }) => ({ stack, values: makers.map((make) => make(ctx)) });
const int = (value) => (ctx) => ctx.handleFromInt(value, 64);
const double = (value) => (ctx) => ctx.handleFromDouble(value);
const names = (log) => log.map(([name]) => name);

/** Throws a new object, and notes it in `thrown` as the log would show it. */
const throwing =
  (s, thrown) =>
  ({ ctx, stack }) => {
    const exception = ctx.newFixed('@void');
    thrown.push(s.plain(exception, ctx));
    return { stack, exception };
  };

function osr(s) {
  s.load('osr-tests.uir');
  const frames = [];
  const inspect = ({ ctx, stack, cursor, kept }) => {
    for (let depth = 0; depth < 4; depth++) {
      ctx.nextFrame(cursor);
      const ids = [ctx.curFunc(cursor), ctx.curFuncVer(cursor), ctx.curInst(cursor)];
      frames.push([
        ...ids.map((id) => ctx.nameOf(id)),
        ...ctx.dumpKeepalives(cursor).map((v) => s.plain(v, ctx)),
      ]);
    }
    return { stack, values: kept };
  };
  const recursion = '@intro_rec_v1.zero.trap_rec';
  equal(s.run('@intro_test_base', [s.int(3)], { [recursion]: inspect }), [[recursion, 0n]]);
  equal(frames, [
    ...[1n, 2n, 3n].map((n) => ['@intro_rec', '@intro_rec_v1', '@intro_rec_v1.nz.call', n, n - 1n]),
    ['@intro_test_base', '@intro_test_base_v1', '@intro_test_base_v1.entry.call'],
  ]);

  const [hot, exit] = ['@sum_v1.opt.trap_opt', '@osr_test_base_v1.entry.trap_base_exit'];
  const replace = ({ ctx, stack, cursor, kept: [n, i, sum] }) => {
    s.load('osr-tests-part2.uir');
    ctx.nextFrame(cursor);
    ctx.popFramesTo(cursor);
    ctx.pushFrame(stack, ctx.handleFromFunc('@sum_osr_oneshot'));
    return { stack, values: [sum, i, n] };
  };
  equal(s.run('@osr_test_base', [s.int(4)]), [[exit, 6n]]);
  equal(s.run('@osr_test_base', [s.int(8)], { [hot]: replace }), [
    [hot, 8n, 5n, 10n],
    [exit, 28n],
  ]);
  equal(s.run('@osr_test_base', [s.int(8)]), [[exit, 28n]]);

  const [main, end] = ['@consecutive_push_main', '@consecutive_push_main.v1.entry.trap'];
  equal(s.run([main, '@forty_two_returner']), [[end, 42n]]);
  equal(s.run([main, '@add_one', '@add_one', '@add_one', '@forty_two_returner']), [
    ...[42n, 43n, 44n].map((n) => ['@add_one.v1.entry.trap', n, n + 1n]),
    [end, 45n],
  ]);
}

function redefinition(s) {
  s.load('redef-file1.uir');
  const define = ({ ctx, cursor }) => {
    equal([ctx.curFuncVer(cursor), ctx.curInst(cursor)], [0, 0]);
    s.load('redef-file2.uir');
  };
  const at = (name) => `@main.v1.entry.${name}`;
  equal(s.run('@main', [], { '@foxsay': define, [at('change_meaning')]: () => s.load('redef-file3.uir') }), [
    [at('checkpoint1'), 42n],
    ['@foxsay'],
    [at('checkpoint2'), 99n],
    [at('change_meaning')],
    [at('checkpoint3'), 43n],
  ]);
  const throwNull = ({ ctx, stack }) => ({ stack, exception: ctx.handleFromConst('@NULLREF') });
  equal(s.run('@main2', [], { '@lonelyfox': throwNull }), [['@lonelyfox'], ['@main2.v1.exc.trap', '@0']]);
}

function meta(s) {
  s.load('meta-tests.uir');
  const [[name, id, text]] = s.run('@id_name');
  equal([name, id], ['@id_name.v1.entry.trap', BigInt(s.vm.idOf('@foo'))]);
  equal(Buffer.from(s.vm.bytesAt(Number(text.slice(1)), 12)).toString('latin1'), '\x04\0\0\0\0\0\0\0@foo');
}

function traps(s) {
  const thrown = [];
  const log = s.run('@traptest', [], {
    '@traptest.v1.entry.t1': passing(int(42)),
    '@traptest.v1.entry.t2': passing((ctx) => ctx.handleFromFloat(42), double(42.5)),
    '@traptest.v1.bb2.t3': throwing(s, thrown),
  });
  equal(log.slice(3), [['@traptest.v1.exit.trap_exit', 42n, 42, 42.5, thrown.pop()]]);
  s.ctx.enableWatchpoint(2);
  equal(
    s.run('@trapExc', [], {
      '@trapThrow.v1.entry.t': throwing(s, thrown),
      '@wpThrow.v1.entry.w': throwing(s, thrown),
    }),
    [['@trapThrow.v1.entry.t'], ['@wpThrow.v1.entry.w 2'], ['@trapExc.v1.exit.trap_exit', ...thrown]],
  );
}

function watchpoints(s) {
  const thrown = [];
  s.ctx.disableWatchpoint(1);
  equal(names(s.run('@wptest')), ['@wptest.v1.dis.trap_dis']);
  s.ctx.enableWatchpoint(1);
  const handlers = {
    '@wptest.v1.entry.w1': passing(int(42)),
    '@wptest.v1.bb2.w2': passing(double(42)),
    '@wptest.v1.bb3.w3': throwing(s, thrown),
  };
  equal(s.run('@wptest', [], handlers), [
    ...Object.keys(handlers).map((name) => [`${name} 1`]),
    ['@wptest.v1.exit.trap_exit', 42n, 42, ...thrown],
  ]);
  equal(names(s.run('@wpbranch')), ['@wpbranch.v1.dis.trap']);
  s.ctx.enableWatchpoint(42);
  equal(names(s.run('@wpbranch')), ['@wpbranch.v1.ena.trap']);
}

function threadLocals(s) {
  const [one, two] = [s.ctx.newFixed('@i64'), s.ctx.newFixed('@i64')];
  const [first, second] = [s.plain(one), s.plain(two)];
  const isLast = ({ ctx, thread, kept }) => ok(ctx.refEq(ctx.getThreadlocal(thread), kept.at(-1)));
  const inherited = s.run('@newthread', [one], {
    '@threadslave.v1.entry.trap': isLast,
    '@threadslave.v1.entry.trap2': isLast,
  });
  equal([inherited.length, inherited[0][1], inherited[1][1]], [2, first, inherited[1][2]]);
  const change = (trap) => {
    isLast(trap);
    trap.ctx.setThreadlocal(trap.thread, trap.kept[1]);
  };
  equal(
    s.run(
      '@threadslave2',
      [one, two],
      { '@threadslave2.v1.entry.trap': change, '@threadslave2.v1.entry.trap2': isLast },
      one,
    ),
    [
      ['@threadslave2.v1.entry.trap', first, second, first],
      ['@threadslave2.v1.entry.trap2', first, second, second],
    ],
  );
}

function basics(s) {
  s.load('basic-tests.uir');
  traps(s);
  watchpoints(s);
  threadLocals(s);
  const [[, a, b, c, d, e, f]] = s.run('@objectpinning');
  equal([a, b, `@${d}`, e, f], [`@${c}`, a, a, 42n, 42n]);
}

function hailScalars(s) {
  const { ctx } = s;
  const boxed = (name) => s.read(ctx.getIref(s.global(name)));
  const numbers = () =>
    ['i8', 'i16', 'i32', 'i64', 'float', 'double'].map((type) => s.plain(boxed(`@g_r${type}`)));
  s.load('basic-hail-test.hail');
  equal(numbers(), [0x5an, 0x55aan, 0x55aa55aan, 0x5a5a55aa5a5a55aan, Math.fround(3.14), 6.28]);
  const NULLS = {
    rv: 'refvoid',
    irv: 'irefvoid',
    wrv: 'refvoid',
    frv_v: 'frv_v',
    thread: 'thread',
    stack: 'stack',
  };
  for (const [name, type] of Object.entries(NULLS)) {
    ctx.loadBundle(`.const @null.${name} <@${type}> = NULL`);
    ok(ctx.refEq(boxed(`@g_r${name}`), ctx.handleFromConst(`@null.${name}`)));
  }
  s.load('basic-hail-test-2.hail');
  equal(numbers(), [42n, 43n, 4n, 5n, 6, 7]);
  ok(ctx.refEq(boxed('@g_rrv'), s.global('@g_rrv')));
  ok(ctx.refEq(boxed('@g_rirv'), ctx.handleFromGlobal('@g_rirv')));
  ok(ctx.refEq(boxed('@g_rfrv_v'), ctx.handleFromFunc('@foo')));
}

function hailPointers(s) {
  const { ctx } = s;
  s.load('basic-hail-test-3.hail');
  const wrapped = (address) => ctx.handleToPtr(ctx.handleFromPtr('@ptrvoid', address));
  equal(
    ['uptr1', 'uptr2', 'ufp1', 'ufp2', 'ufp3'].map((name) => s.plain(s.global(`@g_${name}`))),
    [
      42n,
      wrapped(0x123456789abcdef0n),
      43n,
      wrapped(0xfedcba9876543210n),
      s.plain(ctx.handleFromExpose('@foo_native')),
    ],
  );
  const untagged = (number, ...methods) =>
    methods.map((method) => s.plain(ctx[method](s.global(`@g_tr${number}`))));
  equal(
    [1, 4].flatMap((number) => untagged(number, 'tr64ToFp')),
    [3.14, 7],
  );
  equal(
    [2, 5].flatMap((number) => untagged(number, 'tr64ToInt')),
    [0xfedcba9876543n, 99n],
  );
  equal(
    [3, 6].flatMap((number) => untagged(number, 'tr64ToRef', 'tr64ToTag')),
    ['@0', 31n, s.plain(s.global('@g_empty')), 15n],
  );
}

function hailAggregates(s) {
  const { ctx } = s;
  const hybrid = () => ctx.getIref(s.global('@g_my_hybrid_r'));
  const element = (index) => ctx.shiftIref(ctx.getVarPartIref(hybrid()), s.int(index));
  const places = (...indices) => [
    ...[0, 1].map((field) => ctx.getFieldIref(hybrid(), field)),
    ...indices.map(element),
  ];
  const globals = (...list) => list.map((name) => s.plain(s.global(`@g_${name}`)));
  s.load('basic-hail-test-4.hail');
  equal(globals('small_struct', 'big_struct', 'small_array', 'vector', 'big_struct2', 'small_array2'), [
    [1n, 2n, 3n, 4n],
    [5, [6n, 7n, 8n, 9n], 10],
    [1n, 2n, 3n, 4n, 5n, 6n],
    [1, 2, 3, 4],
    [Math.fround(3.14), [0n, 0n, 3n, 0n], 0],
    [1n, 2n, 3n, 0n, 0n, 6n],
  ]);
  equal(
    places(0, 1, 2).map((place) => s.plain(s.read(place))),
    [1n, 2, 3n, 4n, 5n],
  );
  s.load('basic-hail-test-5.hail');
  equal(
    globals('iri64', 'irdouble', 'iri8', 'iri8_2', 'irvoid'),
    places(0, 2, 3).map((place) => s.plain(place)),
  );
  const earlier = ctx.newFixed('@i64');
  ctx.store('NOT_ATOMIC', ctx.getIref(earlier), s.int(9));
  s.setGlobal('@g_slot_predef', earlier);
  s.load('basic-hail-test-6.hail');
  equal(
    [1, 2, 3].map((slot) => s.plain(s.read(ctx.getIref(s.global(`@g_slot${slot}`))))),
    [42n, 42n, 9n],
  );
}

function hail(s) {
  s.load('basic-hail-test.uir');
  for (const part of [hailScalars, hailPointers, hailAggregates]) part(s);
}

export const PORTABLE_CASES = { osr, redefinition, meta, basics, hail };
