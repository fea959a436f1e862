// Builds what has changed. Its arguments go to turbo.
import { buildWorkspace, installIfChanged } from './pnpm.js';

installIfChanged();
buildWorkspace(...process.argv.slice(2));
