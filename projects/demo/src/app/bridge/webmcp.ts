import { DestroyRef, inject } from '@angular/core';

export interface WebMcpTool<Input> {
  readonly name: string;
  readonly title: string;
  readonly description: string;
  readonly inputSchema?: object;
  readonly annotations?: { readonly readOnlyHint: boolean };
  readonly execute: (input: Input) => unknown;
}

interface ModelContext {
  registerTool(tool: WebMcpTool<never>, options: { signal: AbortSignal }): Promise<void>;
}

const isNative = 'modelContext' in document;

/** Polyfills `document.modelContext` if it is missing. Returns a label for the implementation. */
export async function loadWebMcp(): Promise<string> {
  if (isNative) return 'Native WebMCP';
  const { initializeWebMCPPolyfill } = await import('@mcp-b/webmcp-polyfill');
  initializeWebMCPPolyfill();
  return 'WebMCP polyfill';
}

/** Registers `tool` for agents in the page or the browser, until the injection context is destroyed. */
export function registerTool<Input>(tool: WebMcpTool<Input>): void {
  const { modelContext } = document as unknown as { modelContext: ModelContext };
  const abortController = new AbortController();
  void modelContext.registerTool(tool, { signal: abortController.signal });
  inject(DestroyRef).onDestroy(() => abortController.abort());
}
