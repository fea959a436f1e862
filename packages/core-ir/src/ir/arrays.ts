/** The numbers from 0 up to, but without, `length`. */
export function range(length: number): number[] {
  return Array.from({ length }, (_, index) => index);
}

/** A copy that is twice as long, or as long as needed if that is more. */
export function doubled(array: Int32Array, needed: number): Int32Array {
  const larger = new Int32Array(Math.max(needed, array.length * 2));
  larger.set(array);
  return larger;
}
