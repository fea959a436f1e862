import { conformance } from '@muster/testkit/conformance';
import backendRiscv32 from '../src/index.js';

conformance(backendRiscv32(), { llvmMc: ['-triple=riscv32', '-mattr=+m'] });
