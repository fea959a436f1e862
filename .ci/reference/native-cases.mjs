// What the reference implementation's tests expect of its files that call C.
import { deepStrictEqual as equal, notEqual } from 'node:assert';

const valuesAt = (log, name) => log.filter(([each]) => each === name).map(([, ...values]) => values);
const only = (log) => log[0].slice(1);

function helloWorld(s) {
  s.load('hello-world-test.uir', (text) => text.replaceAll(/@write\b(?!\.)/g, '@write.cell'));
  s.load('hello-world-test.hail');
  s.setGlobal('@write.cell', s.ctx.handleFromFp('@write.fp', s.native('write')));
  equal(only(s.run('@main')), [13n]);
}

function calls(s) {
  s.load('native-tests.uir');
  const call = (name) => {
    const address = s.native(name);
    const [pointer, ...rest] = only(
      s.run(name === 'getpid' ? '@getpidtest' : `@${name}_test`, [s.int(address)]),
    );
    equal(pointer, address);
    return rest;
  };
  equal(call('getpid'), [BigInt(process.pid)]);
  equal(only(s.run('@writetest', [s.ctx.handleFromFp('@write_fp', s.native('write'))]))[1], 6n);
  s.setGlobal('@FP_MEMCPY', s.ctx.handleFromFp('@memcpy_fp', s.native('memcpy')));
  const [, result, destination, ...bytes] = only(s.run('@memcpytest'));
  equal([result, String.fromCharCode(...bytes.map(Number))], [destination, 'Hello\n']);
  equal(call('foo_func'), [0x55aa55aa55aa55aan, 0x5a5a5a5an, 0xa5a5n, 0x61n]);
  equal(call('bar_func'), [0x123456789abcdef0n, 0xfedcba9876543210n]);
  let copy;
  const readCopy = ({ ctx, kept }) => {
    copy = s.plain(ctx.load('NOT_ATOMIC', kept.at(-1)), ctx);
  };
  const log = s.run('@baz_func_test', [s.int(s.native('baz_func'))], {
    '@baz_func_test_v1.entry.trap': readCopy,
  });
  equal([...only(log).slice(1, 5), copy], [[[4, 5n], 6], 1, 2n, 3, [[4, 5n], 6]]);
}

function oneLevel(s) {
  const { ctx } = s;
  s.setGlobal('@one_level.global', ctx.handleFromFp('@one_level.fp', s.native('one_level')));
  const check = (name, args, ...cookies) => {
    const log = s.run(name, args);
    equal(
      valuesAt(log, '@square.v1.entry.trap'),
      cookies.flatMap((cookie) => [
        [3, cookie],
        [4, cookie],
      ]),
    );
    equal(
      log.at(-1).slice(2, 2 + cookies.length),
      cookies.map(() => 25),
    );
    return log;
  };
  check('@one_level_test', [], 42n);
  notEqual(...only(check('@one_level_test2', [], 84n, 126n)).slice(1));
  const exposed = ctx.expose(ctx.handleFromFunc('@square'), 'DEFAULT', s.int(168));
  check('@one_level_test3', [exposed], 168n);
  ctx.unexpose('DEFAULT', exposed);
}

function callbacks(s) {
  const { ctx } = s;
  // The file passes an int<32> as an int<64>, which the reference implementation does not check.
  s.load('native-callback-tests.uir', (text) =>
    text.replace('PASS_VALUES <@i64> (%v)', 'PASS_VALUES <@i32> (%v)'),
  );
  oneLevel(s);
  const ping = s.native('ping');
  const log = s.run('@pong_test', [s.int(10, 32), ctx.handleFromFp('@PingPong.fp', ping)]);
  equal(
    valuesAt(log, '@pong.v1.entry.entrytrap'),
    [10n, 8n, 6n, 4n, 2n, 0n].map((n) => [n, ping]),
  );
  equal(valuesAt(log, '@pong.v1.not_zero.resptrap'), [
    [2n, 1n],
    [4n, 6n],
    [6n, 120n],
    [8n, 5040n],
    [10n, 362880n],
  ]);
  equal(log.at(-1), ['@pong_test.v1.entry.exittrap', 3628800n]);
  for (const name of ['giver', 'taker'])
    s.setGlobal(`@${name}.global`, ctx.handleFromFp(`@${name}.fp`, s.native(name)));
  equal(s.run('@native_sched_test').at(-1), ['@native_sched_test.v1.exit.exittrap', 3628800n]);
}

function client(s) {
  const { ctx } = s;
  s.load('native-client-test.uir');
  const increment = ({ ctx, stack, kept }) => ({
    stack,
    values: [ctx.handleFromInt(ctx.handleToSint(kept[0]) + 1n, 64)],
  });
  equal(
    s.run('@trapper', [s.int(42)], { '@trapper.v1.entry.trap1': increment }).map(([, value]) => value),
    [42n, 43n],
  );
  equal(
    ['@S1', '@A1'].map((name) => s.plain(ctx.handleFromConst(name))),
    [
      [6n, 7],
      [2n, 3n, 4n],
    ],
  );
  equal(s.run('@wptest'), [['@wptest.v1.dis.trap']]);
  ctx.enableWatchpoint(44);
  equal(s.run('@wptest'), [['@wptest.v1.entry.wp 44']]);
  const object = ctx.newFixed('@i32');
  s.vm.bytesAt(ctx.handleToPtr(ctx.pin(object)), 4)[0] = 42;
  s.setGlobal('@g_native_callback', ctx.expose(ctx.handleFromFunc('@plus_two'), 'DEFAULT', s.int(2)));
  equal(only(s.run('@native_test', [object])), [45n]);
}

export const NATIVE_CASES = { helloWorld, calls, callbacks, client };
