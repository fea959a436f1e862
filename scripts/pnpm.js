import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

const root = new URL('..', import.meta.url);

/** Runs a program in the repository's root. @type {(command: string[]) => boolean} */
export function succeeds([program, ...args]) {
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive', TURBO_TELEMETRY_DISABLED: '1' };
  return spawnSync(program, args, { cwd: root, env, stdio: 'inherit' }).status === 0;
}

/** Runs the pinned pnpm, and ends this process if that fails. @type {(...args: string[]) => void} */
export function pnpm(...args) {
  const { packageManager } = JSON.parse(readFileSync(new URL('package.json', root), 'utf8'));
  if (!succeeds(['npx', '--yes', packageManager, ...args])) process.exit(1);
}

/** turbo needs pnpm on the path, which only running under it ensures. @type {(...flags: string[]) => void} */
export function buildWorkspace(...flags) {
  pnpm('--silent', 'exec', 'turbo', 'run', 'build', 'build:examples', '--output-logs=errors-only', ...flags);
}
