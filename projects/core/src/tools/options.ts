import type { ToolDescription } from '../model/tool-description';
import { StreamError } from '../errors/stream-error';
import type { ToolPart } from '../model/message';

/** Options of `toolbox`. */
export interface ToolboxOptions {
  /** Requires confirmation for a read-only tool. Other tools always require it. */
  readonly requiresConfirmation?: (tool: ToolDescription, call: ToolPart) => boolean;
  /**
   * The maximum number of requests per turn, after which it fails with `turn_limit`. Default: 8.
   */
  readonly maxRounds?: number;
  /** The timeout of a turn, excluding time spent waiting for the user. Default: no limit. */
  readonly timeoutMs?: number;
  /** The timeout of a handler, which is reported to the model. Default: 2 minutes. */
  readonly toolTimeoutMs?: number;
}

export type ToolSettings = Required<ToolboxOptions>;

export function toSettings({
  requiresConfirmation = () => false,
  maxRounds = 8,
  timeoutMs = Infinity,
  toolTimeoutMs = 120_000,
}: ToolboxOptions): ToolSettings {
  const limits = { maxRounds, timeoutMs, toolTimeoutMs };
  for (const [name, limit] of Object.entries(limits)) {
    // The negated comparison also rejects NaN.
    if (!(limit >= 1)) {
      throw new StreamError(
        'invalid_request',
        `toolbox(): ${name} must be at least 1, or Infinity, but is ${limit}.`,
      );
    }
  }
  return { requiresConfirmation, ...limits };
}
