import { API_VERSION, type Body, Emitter, Op, PASS, type Plugin, passOption, Types } from '@muster/core-ir';

const COUNTER_BYTES = 8;

function countBlocks(body: Body, suffix: string): void {
  const { module, owner } = body;
  const blocks = body.blocks();
  const zeros = { bytes: new Uint8Array(), addresses: [] };
  const name = module.unusedName(`${owner.name}${suffix}`);
  const counters = module.addData(name, COUNTER_BYTES * blocks.length, zeros, { align: COUNTER_BYTES });
  counters.used = true;
  const emit = new Emitter(body);
  for (const [index, block] of blocks.entries()) {
    const counter = body.address(counters, COUNTER_BYTES * index);
    const count = emit.atStart(block).load(Types.i64, counter);
    emit.store(counter, emit.withConstant(Op.ADD, count, 1));
  }
  // The function now writes memory, whatever its source promised.
  owner.attributes = { ...owner.attributes, memory: undefined };
}

/** Gives each function `f` the datum `f.counts`: for each of its blocks in order, how often that has run, in 64 bits. */
export default function countBlocksPlugin(): Plugin {
  return {
    name: 'count-blocks',
    apiVersion: API_VERSION,
    register(registry) {
      registry.add(PASS, {
        name: 'count-blocks',
        stage: 'optimise',
        options: { suffix: 'string' },
        // The blocks are still the source's before the optimiser's first pass.
        before: ['promote-slots'],
        runOnModule(module, context) {
          const suffix = passOption(context, 'count-blocks', 'suffix', '.counts');
          for (const body of module.bodies()) countBlocks(body, suffix);
        },
      });
    },
  };
}
