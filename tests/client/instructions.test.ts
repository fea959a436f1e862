import { instructionNumbers } from '@muster/client-api/internal';
import { jit } from '@muster/preset';
import { describe, expect, test } from 'vitest';
import { thrownBy } from '../runtime/engines.ts';
import { interpreted, MACHINES, TYPES } from './machines.ts';

const TEXT = '@uvm.meta.bytes.r';

/** A HAIL script that puts strings into global cells, and the cells. */
function strings(texts) {
  const entries = Object.entries(texts).map(([name, text]) => [name, Buffer.from(text)]);
  const script = ([name, bytes]) =>
    `.newhybrid $${name} <@uvm.meta.bytes> ${bytes.length} .init $${name} = {${bytes.length} {${bytes.join(' ')}}} .init @${name} = $${name}`;
  return {
    cells: entries.map(([name]) => `.global @${name} <${TEXT}>`).join('\n'),
    hail: entries.map(script).join('\n'),
  };
}

test('all 122 common instructions have a definition', () => {
  const { ctx } = interpreted();
  const names = [...instructionNumbers().values()];
  const isUnknown = (name) =>
    /no intrinsic/.test(
      thrownBy(() => ctx.loadBundle(`.funcdef @f <@v_v> { %b(): COMMINST @${name} (%x) RET () }`)).message,
    );
  expect(names).toHaveLength(122);
  expect(['uvm.nothing', ...names].filter(isUnknown)).toEqual(['uvm.nothing']);
});

describe.each(MACHINES)('$label', ({ start }) => {
  test('IR loads a bundle and a script, and converts names', () => {
    const { cells, hail } = strings({
      code: '.funcdef @late <() -> (@i64)> { %entry(): %x = LOAD <@i64> @number RET %x }',
      script: '.init @number = 42',
      name: '@late',
      broken: '.funcdef',
    });
    const { ctx, run } = start(`${cells} .global @number <@i64> .funcdecl @late <() -> (@i64)>
      .funcdef @main <@v_v> {
        %entry():
          %code = LOAD <${TEXT}> @code  COMMINST @uvm.meta.load_bundle (%code)
          %script = LOAD <${TEXT}> @script  COMMINST @uvm.meta.load_hail (%script)
          %x = CALL <() -> (@i64)> @late ()
          %name = LOAD <${TEXT}> @name  %id = COMMINST @uvm.meta.id_of (%name)
          %again = COMMINST @uvm.meta.name_of (%id)  %same = COMMINST @uvm.meta.id_of (%again)
          [%seen] TRAP <> KEEPALIVE(%x %id %same)
          %broken = LOAD <${TEXT}> @broken
          COMMINST @uvm.meta.load_bundle (%broken) EXC(%done() %refused())
        %refused(): [%refused] TRAP <>  RET ()
        %done(): RET ()
      }`);
    ctx.loadHail(hail);
    const id = BigInt(ctx.idOf('@late'));
    expect(run('@main', [])).toEqual([['seen', 42n, id, id], ['refused']]);
  });

  test('IR handles a watchpoint, walks the stack and replaces a frame', () => {
    const { ctx, run } = start(`.global @ids <struct<@i32 @i32 @i32 @i32>>
      .funcdef @negate <@i_i> { %entry(<@i64> %x): %y = SUB <@i64> 0 %x RET %y }
      .funcdef @slow VERSION %v1 <@i_i> { %entry(<@i64> %x): [%watch] WATCHPOINT 7 <> %off() %off() KEEPALIVE(%x)  %off(): RET 1 }
      .funcdef @handler <@uvm.meta.trap_handler.sig> {
        %entry(<@stack> %stack <@i32> %watchpoint <@object> %userdata):
          COMMINST @uvm.meta.disable_watchpoint (%watchpoint)
          COMMINST @uvm.meta.set_trap_handler (NULL NULL)
          %top = COMMINST @uvm.meta.new_cursor (%stack)
          %below = COMMINST @uvm.meta.copy_cursor (%top)
          COMMINST @uvm.meta.next_frame (%below)
          %func = COMMINST @uvm.meta.cur_func (%top)  %version = COMMINST @uvm.meta.cur_func_Ver (%top)
          %caller = COMMINST @uvm.meta.cur_func_ver (%below)  %inst = COMMINST @uvm.meta.cur_inst (%top)
          %a = INSERTVALUE <struct<@i32 @i32 @i32 @i32> 0> {0 0 0 0} %func  %b = INSERTVALUE <struct<@i32 @i32 @i32 @i32> 1> %a %version
          %c = INSERTVALUE <struct<@i32 @i32 @i32 @i32> 2> %b %caller  %d = INSERTVALUE <struct<@i32 @i32 @i32 @i32> 3> %c %inst
          STORE <struct<@i32 @i32 @i32 @i32>> @ids %d
          %kept = COMMINST @uvm.meta.dump_keepalives (%top)
          %list = GETIREF <@uvm.meta.refs> %kept  %first = GETVARPARTIREF <@uvm.meta.refs> %list
          %box = LOAD <@object> %first  %place = GETIREF <@i64> %box  %x = LOAD <@i64> %place
          %extra = GETIREF <@i64> %userdata  %bonus = LOAD <@i64> %extra  %sum = ADD <@i64> %x %bonus
          COMMINST @uvm.meta.close_cursor (%top)
          COMMINST @uvm.meta.pop_frames_to (%below)
          COMMINST @uvm.meta.close_cursor (%below)
          COMMINST @uvm.meta.push_frame <[@i_i]> (%stack @negate)
          SWAPSTACK %stack KILL_OLD PASS_VALUES <@i64> (%sum)
      }
      .global @results <array<@i64 2>>
      .funcdef @main VERSION %v1 <@v_v> {
        %entry():
          %userdata = NEW <@i64>  %place = GETIREF <@i64> %userdata  STORE <@i64> %place 100
          COMMINST @uvm.meta.set_trap_handler (@handler %userdata)
          COMMINST @uvm.meta.enable_watchpoint (7)
          %x = CALL <@i_i> @slow (5)  %y = CALL <@i_i> @slow (5)
          %one = INSERTVALUE <array<@i64 2> 0> {0 0} %x  %two = INSERTVALUE <array<@i64 2> 1> %one %y
          STORE <array<@i64 2>> @results %two
          RET ()
      }`);
    run('@main', []);
    const [ids, results] = ['@ids', '@results'].map((name) =>
      ctx.load('NOT_ATOMIC', ctx.handleFromGlobal(name)),
    );
    const names = [0, 1, 2, 3].map((index) => ctx.nameOf(ctx.handleToUint32(ctx.extractValue(ids, index))));
    expect(names).toEqual(['@slow', '@slow.v1', '@main.v1', '@slow.v1.entry.watch']);
    expect(
      [0, 1].map((index) => ctx.handleToSint(ctx.extractElement(results, ctx.handleFromInt(index, 8)))),
    ).toEqual([-105n, 1n]);
  });
});

const BUILDS = strings({ type: '@i64', name: '@times' });

/** It defines `@times`, which multiplies by the constant that it was built with. */
const BUILDER = `${TYPES} ${BUILDS.cells} .funcdecl @times <@i_i> .typedef @ids = iref<@i32>
.funcdef @one <(@i32) -> (@ids)> { %entry(<@i32> %id): %o = NEW <@i32> %p = GETIREF <@i32> %o STORE <@i32> %p %id RET %p }
.funcdef @main <(@i64 @i32) -> (@i64)> {
  %entry(<@i64> %factor <@i32> %operator):
    %b = COMMINST @uvm.irbuilder.new_ir_builder ()
    %typeName = LOAD <${TEXT}> @type  %i64 = COMMINST @uvm.meta.id_of (%typeName)
    %name = LOAD <${TEXT}> @name  %func = COMMINST @uvm.irbuilder.gen_sym (%b %name)
    ${['k', 'x', 'y', 'mul', 'ret', 'block', 'version'].map((name) => `%${name} = COMMINST @uvm.irbuilder.gen_sym (%b NULL)`).join('\n')}
    ${['x', 'y', 'i64', 'block'].map((name) => `%${name}s = CALL <(@i32) -> (@ids)> @one (%${name})`).join('\n')}
    %pair = ALLOCA <array<@i32 2>>  %insts = GETELEMIREF <array<@i32 2> @i32> %pair 0  %second = SHIFTIREF <@i32 @i32> %insts 1
    STORE <@i32> %insts %mul  STORE <@i32> %second %ret
    COMMINST @uvm.irbuilder.new_const_int (%b %k %i64 %factor)
    COMMINST @uvm.irbuilder.new_binop (%b %mul %y %operator %i64 %x %k 0)
    COMMINST @uvm.irbuilder.new_ret (%b %ret %ys 1)
    COMMINST @uvm.irbuilder.new_bb (%b %block %xs %i64s 1 0 %insts 2)
    COMMINST @uvm.irbuilder.new_func_ver (%b %version %func %blocks 1)
    COMMINST @uvm.irbuilder.load (%b)
    %result = CALL <@i_i> @times (6)
    RET %result
}`;

test.each(['native', 'interp'])('under jit(), IR builds and calls a function: %s', (engine) => {
  const files = [
    { name: 'builder.uir', contents: BUILDER },
    { name: 'names.hail', contents: BUILDS.hail },
  ];
  const { main } = jit(files, { engine, gcStress: true });
  const MUL = 3;
  expect([main(7n, MUL), main(-2n, MUL)]).toEqual([42n, -12n]);
  expect(thrownBy(() => main(1n, 0x99)).message).toBe('@uvm.irbuilder.new_binop: 0x99 is not a MuBinOptr');
});
