const BYTES_PER_LINE = 32;

export function directive(text: string): string {
  return `\t${text.trimStart()}`;
}

export function appendBytes(lines: string[], bytes: Uint8Array): void {
  for (let start = 0; start < bytes.length; ) {
    let end = start;
    while (bytes[end] === 0) end++;
    const isZeroRun = end - start >= BYTES_PER_LINE || end === bytes.length;
    if (!isZeroRun) end = start + BYTES_PER_LINE;
    lines.push(
      directive(isZeroRun ? `.zero ${end - start}` : `.ascii ${quoted(bytes.subarray(start, end))}`),
    );
    start = end;
  }
}

export function quoted(bytes: Uint8Array): string {
  const characters = Array.from(bytes, (byte) => {
    const isPlain = byte >= 0x20 && byte < 0x7f && byte !== 0x22 && byte !== 0x5c;
    return isPlain ? String.fromCharCode(byte) : `\\${byte.toString(8).padStart(3, '0')}`;
  });
  return `"${characters.join('')}"`;
}
