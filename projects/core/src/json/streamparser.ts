/* The package declares no `sideEffects`. This file is built as a chunk of its own, so that a bundler can drop both. */
export { TokenParser, TokenType, Tokenizer } from '@streamparser/json';
