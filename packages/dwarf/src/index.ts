export { callFrames } from './call-frames.js';
export { debugTables, unitTables } from './debug-info.js';
export { LINE_SECTION } from './line-program.js';
export { type DescribedFunction, type FileNumbers, isDescribed, numberFiles } from './source-files.js';
export { type Table, type TableFixup, textBytes } from './table-writer.js';
