export * from './elf.js';
export * from './linux.js';
export * from './unicorn.js';
