// Builds what has changed. Its arguments go to turbo.
import { buildWorkspace } from './pnpm.js';

buildWorkspace(...process.argv.slice(2));
