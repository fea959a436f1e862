import { type IntrinsicDefinition } from '@muster/core-ir';
import { type ApiMethod } from './methods.js';
/** The names of the common instructions, without the `@`, by their numbers in the C API. */
export declare function instructionNumbers(): Map<number, string>;
export declare function methodOfInstruction(name: string): ApiMethod | undefined;
/** The common instructions that only a client can serve. */
export declare const CLIENT_INSTRUCTIONS: readonly IntrinsicDefinition[];
