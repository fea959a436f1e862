import { API_VERSION, type Body, Emitter, Op, PASS, type Plugin } from '@muster/core-ir';

/** A first transformation, to replace with your own: `x + x` becomes `x << 1`. */
function transform(body: Body): void {
  const emit = new Emitter(body);
  for (const inst of body.instructionsIn(body.blocks())) {
    const isDoubling = body.op(inst) === Op.ADD && body.arg(inst, 0) === body.arg(inst, 1);
    // An `int<1>` cannot be shifted by one.
    if (!isDoubling || !body.types.isInt(body.type(inst)) || body.types.bits(body.type(inst)) < 2) continue;
    body.replace(inst, [emit.at(inst).withConstant(Op.SHL, body.arg(inst, 0), 1)]);
  }
}

export default function plugin(): Plugin {
  return {
    name: 'placeholder',
    apiVersion: API_VERSION,
    register(registry) {
      registry.add(PASS, { name: 'placeholder', stage: 'optimise', runOnFunction: transform });
    },
  };
}
