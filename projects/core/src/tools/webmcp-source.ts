import { catchError, defer, fromEvent, map, startWith, switchMap } from 'rxjs';
import { StreamError, toStreamError } from '../errors/stream-error';
import type { ToolSource } from './tool';
import { toTool, type ModelContext } from './webmcp-tool';

/** Options of `createWebMCPSource`. */
export interface WebMCPSourceOptions {
  /** Default: the global `document`, read on each subscription so that a polyfill can load late. */
  readonly document?: Document;
  /** Emits an empty list if WebMCP is unavailable, instead of failing with `tools_unavailable`. */
  readonly optional?: boolean;
}

/**
 * Creates a source of the tools that this window has registered with `document.modelContext`,
 * native or polyfilled. It emits on subscription and after each `toolchange`. That event does not
 * identify the changed tool, so it invalidates every tool.
 */
export function createWebMCPSource(options: WebMCPSourceOptions = {}): ToolSource {
  return defer(() => {
    const targetDocument = (options.document ?? globalThis.document) as WebMCPDocument | undefined;
    if (targetDocument?.modelContext) {
      return observeTools(targetDocument.modelContext, targetDocument.defaultView);
    }
    if (options.optional) return [[]];
    throw new StreamError(
      'tools_unavailable',
      'createWebMCPSource(): document.modelContext is undefined. Enable WebMCP or load a polyfill, in a secure context.',
    );
  });
}

type WebMCPDocument = Document & { readonly modelContext?: ModelContext };

function observeTools(context: ModelContext, window: Window | null): ToolSource {
  let latestRevision = 0;
  return fromEvent(context, 'toolchange').pipe(
    startWith(null),
    switchMap((_, revision) => {
      latestRevision = revision;
      return defer(() => context.getTools()).pipe(
        // The list includes the tools of frames, which could impersonate this window's tools.
        map((listedTools) => listedTools.filter((tool) => (tool.window ?? window) === window)),
        map((ownTools) =>
          ownTools.map((tool) => toTool(context, tool, () => revision === latestRevision)),
        ),
      );
    }),
    catchError((cause: unknown) => {
      throw toStreamError(cause, 'tools_unavailable');
    }),
  );
}
