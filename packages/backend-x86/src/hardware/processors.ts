/** What LLVM's names for a function's processor come to, in the features that the rules use. */
import { type NamedProcessor, refuseUnknownFeatures } from '@muster/codegen';
import { type Body, type Features, OPCODES } from '@muster/core-ir';
import type { Feature } from './extension.js';
import { CPU_FEATURES } from './mode.js';

type Processor = Pick<NamedProcessor, 'cpu' | 'features'>;

/** Extensions, of which a function may always use fewer than it has, and hints for tuning. */
const HARMLESS = new RegExp(
  `^(${[
    '64bit|x87|cmov|cx8|cx16|mmx|fxsr|sahf|nopl|sse.*|ssse3|avx.*|evex512|amx-.*|fma4?|f16c|xop|vzeroupper',
    'popcnt|lzcnt|bmi2?|tbm|adx|movbe|crc32|pku|aes|vaes|v?pclmul(qdq)?|gfni|sha(512)?|sm[34]|(wide)?kl',
    'xsave.*|fsgsbase|invpcid|rdrnd|rdseed|rdpid|rdpru|rtm|sgx|shstk|lwp|mwaitx|waitpkg|prfchw|prefetchi|ptwrite',
    'clflushopt|clwb|clzero|cldemote|wbnoinvd|movdiri|movdir64b|enqcmd|serialize|tsxldtrk|uintr|hreset|pconfig',
    'raoint|cmpccxadd|usermsr|egpr|push2pop2|ppx|ndd|ccmp|nf|cf|zu|ermsb|fsrm|(slow|fast|prefer|false-deps)-.*',
  ].join('|')})$`,
);

/** Each of LLVM's features in this chain implies those before it. */
const CHAIN = ['sse2', 'sse3', 'ssse3', 'sse4.1', 'sse4.2', 'avx', 'avx2', 'avx512f'];
const WIDEST: readonly Feature[] = ['avx512bw', 'avx512cd', 'avx512dq', 'avx512vl'];
const SINGLES: readonly Feature[] = ['popcnt', 'lzcnt', 'bmi1', 'bmi2', 'pku'];

/** For a function that names its CPU and lists no features, as Rust's do. Any other is taken for the oldest. */
const LEVELS_OF_CPUS: readonly (readonly [RegExp, string])[] = [
  [
    /^(x86-64-v4|skylake-avx512|(cascade|cooper|ice|tiger|rocket)lake.*|(sapphire|emerald|granite)rapids.*|znver[4-9])$/,
    'avx512f',
  ],
  [
    /^(x86-64-v3|haswell|broadwell|skylake|(alder|raptor|meteor|arrow|lunar)lake.*|core-avx2|znver[1-3])$/,
    'avx2',
  ],
  [/^(sandybridge|ivybridge|corei7-avx|core-avx-i|bdver[1-4]|btver2)$/, 'avx'],
  [/^(x86-64-v2|nehalem|westmere|corei7|silvermont|goldmont.*|tremont)$/, 'sse4.2'],
];
const BEFORE_SSE2 =
  /^(i[3-6]86|pentium([23]m?|pro|-mmx)?|k6.*|athlon(-(tbird|xp|mp|4))?|geode|c3.*|lakemont|winchip.*)$/;

/** The index in `CHAIN` of the last feature that a processor has. */
function rankOf({ cpu = '', features }: Processor): number {
  const ofCpu = BEFORE_SSE2.test(cpu)
    ? -1
    : CHAIN.indexOf(LEVELS_OF_CPUS.find(([names]) => names.test(cpu))?.[1] ?? 'sse2');
  const highest = Math.max(
    ofCpu,
    CHAIN.findLastIndex((name) => features.get(name)),
  );
  const firstOff = CHAIN.findIndex((name) => features.get(name) === false);
  return firstOff < 0 ? highest : Math.min(highest, firstOff - 1);
}

/** The width of the vectors that other compilers pass in one register for this processor. */
export function passedVectorBits(processor: Processor): number {
  const rank = rankOf(processor);
  if (rank >= CHAIN.indexOf('avx512f') && processor.features.get('evex512') !== false) return 512;
  return rank >= CHAIN.indexOf('avx') ? 256 : 128;
}

/** Only whole sets count: the rules take each of AVX-512's later parts to come with the others. */
export function usableFeatures(processor: Processor): Feature[] {
  const { cpu = '', features } = processor;
  const rank = rankOf(processor);
  const level = { avx512f: 'x86-64-v4', avx2: 'x86-64-v3', avx: 'x86-64-v2', 'sse4.2': 'x86-64-v2' }[
    LEVELS_OF_CPUS.find(([names]) => names.test(cpu))?.[1] ?? ''
  ];
  const implied = CPU_FEATURES[level ?? 'x86-64'];
  const has = (feature: Feature): boolean =>
    features.get(feature === 'bmi1' ? 'bmi' : feature) ?? implied.includes(feature);
  const reaches = (name: string): boolean => rank >= CHAIN.indexOf(name);
  const isWide = passedVectorBits(processor) === 512;
  return [
    ...(['ssse3', 'sse4.1', 'sse4.2', 'avx2'] as const).filter(reaches),
    ...SINGLES.filter(has),
    ...(reaches('avx2') && has('fma') ? (['fma'] as const) : []),
    ...(isWide ? (['avx512f'] as const) : []),
    ...(isWide && WIDEST.every(has) ? WIDEST : []),
  ];
}

/** What a processor has, short of the features that would give it vector registers wider than `bits`. */
export function featuresUpTo({ cpu, features }: Processor, bits: number): Feature[] {
  const widening = { 128: 'avx2', 256: 'avx512vl' }[bits];
  return usableFeatures({ cpu, features: widening ? new Map([...features, [widening, false]]) : features });
}

/** Whether a function takes, returns or passes on a vector of more than these bits. */
export function passesWider(body: Body, bits: number): boolean {
  const { types, layout } = body.module;
  const calls = body
    .instructionsIn(body.blocks())
    .filter((inst) => OPCODES[body.op(inst)].form.endsWith('call'));
  return [...new Set([body.owner.signature, ...calls.map((call) => body.typeArgument(call))])]
    .flatMap((signature) => [...types.info(signature).fields, ...types.info(signature).results])
    .flatMap((type) => types.leaves(type))
    .some((leaf) => types.isVector(leaf) && 8 * layout.size(leaf) > bits);
}

function switchesOff(features: Features, ...names: string[]): string | undefined {
  return names.find((name) => features.get(name) === false);
}

/** `isCpuKnown` says that the user or an engine has chosen one, and all of ours have SSE2. */
export function checkProcessor(processor: NamedProcessor, is64: boolean, isCpuKnown: boolean): void {
  refuseUnknownFeatures(processor, HARMLESS);
  // i386 returns floats on the x87 stack.
  const forbidden = switchesOff(processor.features, 'sse', 'sse2', 'cmov', ...(is64 ? [] : ['x87']));
  if (forbidden) processor.refuse(`must not use ${forbidden}, which all code for this target may`);
  else if (!isCpuKnown && rankOf(processor) < 0)
    processor.refuse(
      `is for ${processor.cpu}, which has no SSE2`,
      'compile it with -msse2 -mfpmath=sse, or give --cpu',
    );
}
