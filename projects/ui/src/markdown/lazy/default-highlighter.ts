import { InjectionToken, inject } from '@angular/core';
import type { HLJSApi } from 'highlight.js';
import type { CodeSpan, Highlighter } from '../../config/chat-ui';
import { CHUNK_SIZE } from '../parse/model/chunked-list';
import { createBoundedCache } from './bounded-cache';
import { canHighlight } from './code-limits';
import { findGrammars } from './grammars';
import { LazyModules } from './lazy-modules';
import { SpanEmitter } from './span-emitter';

interface Segment {
  readonly spans: readonly CodeSpan[];
  /** The code ends inside a construct, such as a comment or a string. */
  readonly isOpen: boolean;
}

/** Loads highlight.js and a language's grammar on first use. An application shares one cache. */
export const DEFAULT_HIGHLIGHTER = new InjectionToken<Highlighter>('DEFAULT_HIGHLIGHTER', {
  factory: createHighlighter,
});

function createHighlighter(): Highlighter {
  const modules = inject(LazyModules);
  const getCached = createBoundedCache<Segment | undefined>();
  return (code, language) => {
    const grammars = findGrammars(language);
    const [mainGrammar] = grammars;
    if (!mainGrammar || !canHighlight(code)) return undefined;

    const engine = modules.read(loadEngine);
    for (const { name, load } of grammars) {
      const module = modules.read(load);
      if (module && !engine?.getLanguage(name)) engine?.registerLanguage(name, module.default);
    }
    if (!engine?.getLanguage(mainGrammar.name)) return undefined;
    const loadedNames = grammars.map(({ name }) => name).filter((name) => engine.getLanguage(name));

    return highlightInSegments(code.split(/(?<=\n)/), (segmentLines) => {
      const text = segmentLines.join('');
      const compute = (): Segment | undefined => highlightSegment(engine, text, mainGrammar.name);
      const isFullChunk = segmentLines.length === CHUNK_SIZE;
      return isFullChunk ? getCached(`${loadedNames.join()}\n${text}`, compute) : compute();
    });
  };
}

/**
 * Highlights each chunk alone, unless a construct continues after it. A fence that has just closed
 * thereby reuses the results from streaming, and does not block the page.
 */
function highlightInSegments(
  lines: readonly string[],
  highlightLines: (lines: readonly string[]) => Segment | undefined,
): CodeSpan[] | undefined {
  const segments: Segment[] = [];
  for (let start = 0, lineCount = CHUNK_SIZE; start < lines.length;) {
    const end = start + lineCount;
    const segment = highlightLines(lines.slice(start, end));
    if (!segment) return undefined;
    // Doubling keeps the total work linear.
    if (segment.isOpen && end < lines.length) lineCount *= 2;
    else {
      segments.push(segment);
      [start, lineCount] = [end, CHUNK_SIZE];
    }
  }
  return segments.flatMap(({ spans }) => spans);
}

function highlightSegment(engine: HLJSApi, code: string, language: string): Segment | undefined {
  const result = engine.highlight(code, { language, ignoreIllegals: true });
  const { _emitter: emitter, _top: modeStack, errorRaised } = result;
  // After an error in a grammar, the spans are incomplete.
  if (errorRaised || !(emitter instanceof SpanEmitter)) return undefined;
  return { spans: emitter.spans, isOpen: !Array.isArray(modeStack) || modeStack.length > 1 };
}

async function loadEngine(): Promise<HLJSApi> {
  // A separate instance, since the application may use highlight.js with its own settings.
  const engine = (await import('highlight.js/lib/core')).default.newInstance();
  engine.configure({ __emitter: SpanEmitter });
  return engine;
}
