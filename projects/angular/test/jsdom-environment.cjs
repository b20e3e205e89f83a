const { TestEnvironment } = require('jest-environment-jsdom');

/** Globals that jsdom lacks, or that must match the types used by Node's `fetch`. */
const NODE_GLOBALS = `fetch Request Response Headers FormData Blob File ReadableStream TextDecoder
  TextEncoder Uint8Array structuredClone`.split(/\s+/);

module.exports = class extends TestEnvironment {
  constructor(config, context) {
    super(config, context);
    for (const name of NODE_GLOBALS) this.global[name] = globalThis[name];
  }
};
