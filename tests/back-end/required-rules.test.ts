/** The manual's table of required rules is enough for a 64-bit machine: x86-64 passes the suite with those alone. */
import { readFileSync } from 'node:fs';
import { compileModule, RuleSet } from '@muster/codegen';
import { API_VERSION, OPCODES, Op, TARGET, Types } from '@muster/core-ir';
import { createCompiler } from '@muster/preset';
import { conformance } from '@muster/testkit/conformance';
import { modeOf } from '../../packages/backend-x86/dist/hardware/mode.js';
import { instructionSetOf } from '../../packages/backend-x86/dist/instruction-set.js';
import { tableOf } from '../../packages/backend-x86/dist/instructions/table.js';

const { i32, i64, f32, f64 } = Types;
const TYPES = {
  '`int<32>` and the word': [i32, i64],
  '`int<32>`': [i32],
  'the word': [i64],
  '`void`': [Types.void],
  '`int<32>`, with a 64-bit word': [i32],
  'the word, if it has 64 bits': [i64],
  'each legal float': [f32, f64],
  'each legal integer': [i32, i64],
};

const manual = readFileSync(new URL('../../docs/writing-a-backend.md', import.meta.url), 'utf8');
const lines = /^\| At the type.*\n.*\n((?:\|.*\n)+)/m.exec(manual)[1].trimEnd().split('\n');
const required = lines.flatMap((line) => {
  const [, types, operations] = line.split('|').map((cell) => cell.trim());
  return [...operations.matchAll(/`([A-Z_2]+)`/g)].flatMap(([, name]) =>
    TYPES[types].map((type) => `${Op[name]} ${type}`),
  );
});

const full = instructionSetOf(tableOf(modeOf(64, [])), []);
const foldsNothing = ({ operands = [] }) => operands.every(({ op }) => op === undefined);
const isRequired = ({ type, pattern }) => required.includes(`${pattern.op} ${type}`) && foldsNothing(pattern);
/** The conventions pass vectors in their registers, so the vector unit stays. */
const servesVectors = ({ type, pattern }) =>
  type === Types.v128 || OPCODES[pattern.op].name.startsWith('NATIVE');
const least = {
  ...full,
  rules: new RuleSet(full.rules.rules.filter((each) => isRequired(each) || servesVectors(each))),
};

const x86 = (await createCompiler()).target('x86_64');

function configure(options) {
  const machine = x86.configure(options);
  const compile = (module, context) => compileModule(module, least, context);
  return Object.assign(machine, { compile });
}

conformance(
  {
    name: 'backend-x86',
    apiVersion: API_VERSION,
    register: (registry) => registry.add(TARGET, { ...x86, configure }),
  },
  { levels: ['2'] },
);
