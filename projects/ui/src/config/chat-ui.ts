import { InjectionToken, computed, inject, type Provider, type Signal } from '@angular/core';
import { DEFAULT_LABELS, type ChatLabels } from './labels';

/** A span of highlighted code. It is rendered as text, so a highlighter cannot inject markup. */
export interface CodeSpan {
  readonly text: string;
  readonly className?: string;
  readonly color?: string;
}

/**
 * Splits `code` into spans. If it throws or returns `undefined`, the code is not highlighted. It may
 * read signals, such as one that indicates that a grammar has loaded.
 *
 * While a fence streams, `code` is one chunk of 32 lines. When the fence is complete and has at most
 * 512 lines, `code` is all of it.
 */
export type Highlighter = (code: string, language: string) => readonly CodeSpan[] | undefined;

/** Options of {@link provideChatUi}. */
export interface ChatUiOptions {
  /** Overrides for the English labels. Pass a signal to switch the language at runtime. */
  readonly labels?: Partial<ChatLabels> | (() => Partial<ChatLabels>);
  /**
   * Hosts whose images may load, such as `cdn.example.com` or `*.example.com`, with the port if it is
   * not the default. Default: none.
   */
  readonly imageHosts?: readonly string[];
  /** Replaces the built-in highlighter, which loads highlight.js on first use. */
  readonly highlight?: Highlighter;
  /**
   * Spreads a burst of text over the time that it took to arrive, at most one second. A steady stream,
   * the end of a reply and `prefers-reduced-motion` have no delay. Default: `true`.
   */
  readonly smooth?: boolean;
}

export const CHAT_UI = new InjectionToken<ChatUiOptions>('turnstream chat UI', {
  factory: () => ({}),
});

const LABELS = new InjectionToken('turnstream chat labels', { factory: mergeLabels });

/**
 * Configures the components in the scope of an application, a route or a component.
 *
 * @param options - A function runs in an injection context.
 */
export function provideChatUi(options: ChatUiOptions | (() => ChatUiOptions)): Provider[] {
  return [
    { provide: CHAT_UI, useFactory: typeof options === 'function' ? options : () => options },
    { provide: LABELS, useFactory: mergeLabels },
  ];
}

export function injectLabels(): Signal<ChatLabels> {
  return inject(LABELS);
}

function mergeLabels(): Signal<ChatLabels> {
  const { labels } = inject(CHAT_UI);
  return computed(() => ({
    ...DEFAULT_LABELS,
    ...(typeof labels === 'function' ? labels() : labels),
  }));
}
