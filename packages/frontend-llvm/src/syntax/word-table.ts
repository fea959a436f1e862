const decoder = new TextDecoder();

/** Makes one string for each distinct ASCII word of a text, so that reading a word again allocates nothing. */
export class WordTable {
  /** Open addressing; the length is a power of two, and at most half is used. */
  private slots: string[] = new Array(1024).fill('');
  private hashes = new Int32Array(1024);
  private count = 0;

  constructor(private readonly bytes: Uint8Array) {}

  intern(start: number, end: number): string {
    let hash = 0;
    for (let index = start; index < end; index++) hash = Math.imul(hash ^ this.bytes[index], 0x01000193);
    hash ^= hash >>> 15;
    const mask = this.slots.length - 1;
    for (let slot = hash & mask; this.slots[slot] !== ''; slot = (slot + 1) & mask) {
      if (this.hashes[slot] === hash && this.spells(this.slots[slot], start, end)) return this.slots[slot];
    }
    const word = decoder.decode(this.bytes.subarray(start, end));
    if (2 * ++this.count > this.slots.length) this.grow();
    this.insert(word, hash);
    return word;
  }

  private spells(word: string, start: number, end: number): boolean {
    if (word.length !== end - start) return false;
    for (let index = 0; index < word.length; index++) {
      if (word.charCodeAt(index) !== this.bytes[start + index]) return false;
    }
    return true;
  }

  private insert(word: string, hash: number): void {
    const mask = this.slots.length - 1;
    let slot = hash & mask;
    while (this.slots[slot] !== '') slot = (slot + 1) & mask;
    this.slots[slot] = word;
    this.hashes[slot] = hash;
  }

  private grow(): void {
    const { slots, hashes } = this;
    this.slots = new Array(2 * slots.length).fill('');
    this.hashes = new Int32Array(2 * slots.length);
    slots.forEach((word, slot) => {
      if (word !== '') this.insert(word, hashes[slot]);
    });
  }
}
