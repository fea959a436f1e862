/**
 * A boot image file: a line with the format's version, a line with the length and SHA-256 of the rest, and
 * then gzipped JSON. Code and heap are in their text forms, so an image runs on any target and engine.
 */
import { createRequire } from 'node:module';
import {
  FRONTEND,
  type Frontend,
  type Module,
  type ReadContext,
  type Services,
  type SourceFile,
} from '@muster/core-ir';

const MAGIC = 'muster boot image';
const VERSION = 1;
const HEADER = /^muster boot image (\d+)\n(?:(\d+) ([\da-f]{64})\n)?/;
const LONGEST_HEADER = 128;

export interface ImageContents {
  readonly uir: string;
  readonly hail: string;
  readonly ids: readonly (readonly [key: string, id: number])[];
}

/** These are slow to load, and most runs have no image. */
const crypto = (): typeof import('node:crypto') => createRequire(import.meta.url)('node:crypto');
const zlib = (): typeof import('node:zlib') => createRequire(import.meta.url)('node:zlib');

const digestOf = (bytes: Uint8Array): string => crypto().createHash('sha256').update(bytes).digest('hex');
const startOf = (bytes: Uint8Array): string =>
  Buffer.from(bytes.subarray(0, LONGEST_HEADER)).toString('latin1');

export function packImage(contents: ImageContents): Buffer {
  const payload = zlib().gzipSync(JSON.stringify(contents));
  return Buffer.concat([
    Buffer.from(`${MAGIC} ${VERSION}\n${payload.length} ${digestOf(payload)}\n`),
    payload,
  ]);
}

function isContents(parsed: Partial<ImageContents> | null): parsed is ImageContents {
  const isId = (entry: unknown): boolean =>
    Array.isArray(entry) && typeof entry[0] === 'string' && entry[1] === entry[1] >>> 0;
  return (
    typeof parsed?.uir === 'string' &&
    typeof parsed.hail === 'string' &&
    Array.isArray(parsed.ids) &&
    parsed.ids.every(isId)
  );
}

function parsePayload(payload: Uint8Array): ImageContents | undefined {
  try {
    const parsed = JSON.parse(zlib().gunzipSync(payload).toString());
    return isContents(parsed) ? parsed : undefined;
  } catch {
    return undefined;
  }
}

/** Gives the contents, or says why there are none. */
function unpackImage(bytes: Uint8Array): ImageContents | string {
  const start = startOf(bytes);
  if (!start.startsWith(MAGIC)) return 'this is not a boot image';
  const [header, version, length, digest] = HEADER.exec(start) ?? [];
  if (version !== undefined && Number(version) !== VERSION)
    return `this boot image has format version ${version}, but this Muster reads only version ${VERSION}`;
  const payload = bytes.subarray(header?.length);
  if (length === undefined || payload.length < Number(length)) return 'the boot image is truncated';
  if (digestOf(payload) !== digest) return 'the boot image is damaged: its checksum is wrong';
  return parsePayload(payload) ?? 'the boot image is damaged: its contents cannot be read';
}

function readImage(services: Services, file: SourceFile, module: Module, context: ReadContext): void {
  const contents = unpackImage(file.bytes);
  if (typeof contents === 'string') {
    context.diagnostics.error(file.base, contents);
    return;
  }
  for (const name of ['uir', 'hail'] as const) {
    const part = module.sources.add(`${file.name}(${name})`, Buffer.from(contents[name]));
    const frontend = services.all(FRONTEND).findLast((each) => each.name === name);
    if (frontend) frontend.read(part, module, context);
    else context.diagnostics.error(file.base, 'a boot image needs the frontend-text plugin');
  }
  for (const [key, id] of contents.ids) module.savedIds.set(key, id);
}

export function bootImageFrontend(services: Services): Frontend {
  return {
    name: 'boot-image',
    extensions: ['.image'],
    recognises: (bytes) => startOf(bytes).startsWith(MAGIC),
    read: (file, module, context) => readImage(services, file, module, context),
  };
}
