export { hostClient } from './binding.js';
export { clientHeader } from './header.js';
