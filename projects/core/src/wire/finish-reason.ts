import { agentError } from '../errors/agent-error';
import type { StreamError } from '../errors/stream-error';
import type { FinishReason } from '../model/message';

/**
 * Providers invent reasons, so the first matching pattern classifies one. The two that let tools
 * run must match the complete reason: `malformed_function_call` is a failure.
 */
const REASON_PATTERNS = [
  [
    'stop',
    /^(stop(ped|seq(uence)?|word|token)?|eo[stgm](token|id)?|(im)?end(turn|of(turn|text|message))?|completed?|finish(ed)?|done|succe(ss|eded)|normal)$/,
  ],
  ['tool-calls', /^(tool|function)(calls?|use)$/],
  // Before the next two, so that `connection_refused` is not a refusal.
  ['error', /error|connect|timeout|ratelimit/],
  [
    'content-filter',
    /filter|safety|block|prohibit|recitation|refus|sensitive|guardrail|moderat|policy|spii/,
  ],
  ['length', /length|max.*(token|len|context)|(^|token.*)limit|context(window|limit|full)|truncat/],
  [
    'error',
    /^err|interrupt|fail|abort|cancel|time.*(out|limit)|deadline|expire|stall|network|closed|reset|lost|broken|overload|busy|capacity|throttl|preempt|shutdown|^oom|memory|insufficient|unavailable|exhaust|exce|quota|malformed|invalid|unexpected|incomplete|(un|not)finish|terminat|kill|crash/,
  ],
] as const;

/** Converts a provider's reason to the common one, or to `error` if it reports a failure. */
export function classifyFinishReason(providerReason: string): FinishReason | 'error' {
  const letters = providerReason.toLowerCase().replace(/^(finish_)?reason_|[^a-z]/g, '');
  return REASON_PATTERNS.find(([, pattern]) => pattern.test(letters))?.[0] ?? 'other';
}

/**
 * Whether a reply's calls may run. Truncated arguments can be valid JSON with another meaning.
 *
 * @param reason - `undefined` if the server ended the stream properly but reports no reasons.
 */
export function allowsToolCalls(reason: FinishReason | undefined): boolean {
  return !reason || reason === 'stop' || reason === 'tool-calls';
}

export function createFinishReasonError(providerReason: string): StreamError {
  return agentError(`The model ended the reply early, with the reason "${providerReason}".`, {
    code: providerReason,
  });
}
