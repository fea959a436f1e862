/** For Muster's own tests, which need not load the compiler to look for a tool. Any release may change it. */
export { allPresent, hasTools } from './tools.js';
