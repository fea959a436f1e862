import { expect, test } from 'vitest';
import { expectMisuse, interpreted, plain } from '../machines.ts';

export function describeValues() {
  test('names and IDs lead to each other, local ones too', () => {
    const { vm, ctx } = interpreted('.funcdef @f VERSION %v1 <@i_i> { %top(<@i64> %x): [%done] RET %x }');
    const names = ['@i64', '@null', '@f', '@f.v1', '@f.v1.top', '@f.v1.top.x', '@f.v1.top.done'];
    expect(names.map((name) => vm.nameOf(ctx.idOf(name)))).toEqual(names);
    expect(ctx.nameOf(vm.idOf('@f'))).toBe('@f');
    expect(vm.idOf('@uvm.meta.bytes.r')).toBe(0x261);
    expectMisuse(() => vm.idOf('@g'), 'MuVM.idOf', 'unknown-name', '@g');
    expectMisuse(() => ctx.nameOf(7), 'MuCtx.nameOf', 'unknown-name');
  });

  test.each([8, 16, 32, 64])('%i-bit numbers are extended and truncated by their signedness', (bits) => {
    const { ctx } = interpreted();
    const of = (value) => (bits === 64 ? value : Number(value));
    const allOnes = 2n ** BigInt(bits) - 1n;
    const [signed, unsigned] = ['Sint', 'Uint'].map((kind) => ctx[`handleFrom${kind}${bits}`](of(-1n), 100));
    expect([ctx.handleToSint(signed), ctx.handleToUint(unsigned)]).toEqual([-1n, allOnes]);
    expect([ctx[`handleToSint${bits}`](unsigned), ctx[`handleToUint${bits}`](signed)]).toEqual([
      of(-1n),
      of(allOnes),
    ]);
    const narrow = ctx.handleFromInt(0b110, 3);
    expect([ctx[`handleToSint${bits}`](narrow), ctx[`handleToUint${bits}`](narrow)]).toEqual([
      of(-2n),
      of(6n),
    ]);
  });

  test('wide integers, floats and pointers', () => {
    const { ctx } = interpreted('.typedef @p = uptr<@i8> .typedef @fp = ufuncptr<@v_v>');
    expect(ctx.handleToUint(ctx.handleFromUint64s([1n, 2n, 7n], 129))).toBe(1n + (2n << 64n) + (1n << 128n));
    expect(ctx.handleToFloat(ctx.handleFromFloat(0.1))).toBe(Math.fround(0.1));
    expect(ctx.handleToDouble(ctx.handleFromDouble(-0))).toBe(-0);
    expect(ctx.handleToPtr(ctx.handleFromPtr('@p', 0xfedc_ba98_7654_3210n))).toBe(0xfedc_ba98_7654_3210n);
    expect(ctx.handleToFp(ctx.handleFromFp(ctx.idOf('@fp'), 12))).toBe(12n);
    expectMisuse(() => ctx.handleFromPtr('@fp', 0), 'MuCtx.handleFromPtr', 'wrong-type', 'ufuncptr');
    expectMisuse(() => ctx.handleFromSint8(1, 0), 'MuCtx.handleFromSint8', 'bad-argument');
  });

  test('aggregates are taken apart and put together without changing the original', () => {
    const { ctx, int } = interpreted(
      '.const @pair <struct<@i8 @double>> = {1 2.5} .const @row <array<@i32 3>> = {4 5 6}',
    );
    const [pair, row] = [ctx.handleFromConst('@pair'), ctx.handleFromConst('@row')];
    const changed = ctx.insertValue(pair, 0, int(9, 8));
    expect([changed, pair].map((each) => plain(ctx, ctx.extractValue(each, 0)))).toEqual([9n, 1n]);
    expect(plain(ctx, ctx.extractValue(changed, 1))).toBe(2.5);
    const longer = ctx.insertElement(row, int(2), int(-7, 32));
    expect([1, 2].map((index) => plain(ctx, ctx.extractElement(longer, int(index))))).toEqual([5n, -7n]);
    expectMisuse(() => ctx.insertValue(pair, 0, int(9)), 'MuCtx.insertValue', 'wrong-type', 'int<8>');
    expectMisuse(() => ctx.extractElement(row, int(3)), 'MuCtx.extractElement', 'bad-argument');
  });

  test('a tagref64 holds a double, an integer, or a reference with a tag', () => {
    const { vm, ctx, int } = interpreted();
    const object = ctx.newFixed('@i64');
    ctx.store('NOT_ATOMIC', ctx.getIref(object), int(77));
    const all = [
      ctx.tr64FromFp(ctx.handleFromDouble(1.5)),
      ctx.tr64FromInt(int(-5, 52)),
      ctx.tr64FromRef(object, int(33, 6)),
    ];
    expect(
      all.map((each) => [ctx.tr64IsFp(each), ctx.tr64IsInt(each), ctx.tr64IsRef(each)].indexOf(true)),
    ).toEqual([0, 1, 2]);
    expect([plain(ctx, ctx.tr64ToFp(all[0])), plain(ctx, ctx.tr64ToInt(all[1]))]).toEqual([1.5, -5n]);
    expect(ctx.handleToUint8(ctx.tr64ToTag(all[2]))).toBe(33);
    expect(ctx.refEq(ctx.tr64ToRef(all[2]), object)).toBe(true);
    vm.collect();
    expectMisuse(() => ctx.tr64ToRef(all[1]), 'MuCtx.tr64ToRef', 'wrong-type');
  });

  test('misuse names the method, and sets the error flag', () => {
    const { vm, ctx, int } = interpreted();
    const [other, value] = [vm.newContext(), int(1)];
    expect([...vm.getMuErrorPtr()]).toEqual([0]);
    expectMisuse(() => other.handleToSint64(value), 'MuCtx.handleToSint64', 'bad-handle', 'another context');
    expect([...vm.getMuErrorPtr()]).toEqual([1]);
    expectMisuse(() => ctx.handleToDouble(value), 'MuCtx.handleToDouble', 'wrong-type', 'int<64>');
    expectMisuse(() => ctx.getIref(undefined), 'MuCtx.getIref', 'bad-handle');
    expectMisuse(() => ctx.handleFromFunc('@null'), 'MuCtx.handleFromFunc', 'wrong-type');
    expectMisuse(() => value.as('ref'), 'MuValue.as', 'wrong-type');
    ctx.deleteValue(value);
    expectMisuse(() => ctx.handleToSint64(value), 'MuCtx.handleToSint64', 'bad-handle', 'deleted');
    other.closeContext();
    expectMisuse(() => other.fence('SEQ_CST'), 'MuCtx.fence', 'closed');
    vm.dispose();
    expectMisuse(() => ctx.idOf('@i64'), 'MuCtx.idOf', 'closed', 'MuVM');
  });
}
