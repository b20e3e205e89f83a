import { filter, firstValueFrom, timeout } from 'rxjs';
import {
  isStreamError,
  openConversation,
  type Agent,
  type ConnectionOptions,
  type Conversation,
  type ConversationState,
  type StreamError,
} from 'turnstream';
import { isJsonEqual } from 'turnstream/internal';
import { withFaults, type FaultyServer } from './faults';
import type { Handler } from './respond';
import { createPlay, type Play, type Script } from './script';

const TIMEOUT_MS = 3000;

/** One test case. `run` rejects with the reason if the protocol fails it. */
export interface ConformanceCase {
  readonly name: string;
  readonly run: () => Promise<void>;
}

/** The protocol under test: its client, and a server that runs a script over it. */
export interface ConformanceSubject {
  /** Creates the agent. Add your `endpoint` to `options`. */
  agent(options: Omit<ConnectionOptions, 'endpoint'>): Agent;
  /** Creates the server. It must encode `text` and `fail` steps, and may skip the others. */
  server(play: Play): Handler;
  /** Adds the cases for a history that is posted as `messages` of `{ role, content or parts }`. */
  readonly postsHistory?: boolean;
  /** Adds the cases for finish reasons, if the server ends a reply with the JSON string `"stop"`. */
  readonly reportsFinishReason?: boolean;
  /** Adds the cases for errors that a gateway writes into an SSE stream, as lines and as frames. */
  readonly usesSse?: boolean;
  /** `false` omits the case for malformed JSON, for a protocol whose events are bare text. */
  readonly usesJson?: boolean;
  /** Adds a transport between client and server, such as a socket. Default: a direct call. */
  listen?(
    server: Handler,
  ): Promise<{ readonly fetch: ConnectionOptions['fetch']; close(): unknown }>;
}

/** The conversation and scripted server of one test case. */
export interface Fixture {
  readonly chat: Conversation;
  readonly server: FaultyServer;
  /** Returns how many times the script has run. */
  readonly runCount: () => number;
  /** Resolves with the first state that satisfies `predicate`. */
  readonly waitForState: (
    predicate: (state: ConversationState) => boolean,
  ) => Promise<ConversationState>;
}

export async function withFixture(
  subject: ConformanceSubject,
  script: Script,
  options: Partial<ConnectionOptions>,
  runTest: (fixture: Fixture) => Promise<void>,
): Promise<void> {
  let runCount = 0;
  const server = withFaults(subject.server(createPlay((prompt) => (runCount++, script(prompt)))));
  const listener = await subject.listen?.(server);
  const agent = subject.agent({ fetch: listener?.fetch ?? server, ...options });
  const chat = openConversation(agent, { reconnect: { initialDelayMs: 1, maxDelayMs: 5 } });
  const waitForState: Fixture['waitForState'] = (predicate) =>
    firstValueFrom(chat.state$.pipe(filter(predicate), timeout(TIMEOUT_MS)));
  try {
    await waitForState(({ connection }) => connection !== 'connecting');
    await runTest({ chat, server, runCount: () => runCount, waitForState });
  } finally {
    chat.close();
    await listener?.close();
  }
}

export function assertEqual(label: string, actual: unknown, expected: unknown): void {
  if (isJsonEqual(actual, expected)) return;
  throw new Error(
    `${label}: expected ${JSON.stringify(expected)}, but got ${JSON.stringify(actual)}`,
  );
}

export function assertTrue(description: string, condition: boolean): void {
  if (!condition) throw new Error(`Assertion failed: ${description}.`);
}

/** Returns the `StreamError` that `turn` rejects with, and throws on any other outcome. */
export async function getStreamError(turn: Promise<unknown>): Promise<StreamError> {
  const error = await turn.then(
    () => new Error('Expected the turn to reject with a StreamError, but it resolved.'),
    (reason: unknown) => reason,
  );
  if (isStreamError(error)) return error;
  throw error;
}

/** Polls `predicate`, for a condition that no Observable reports. Throws after `TIMEOUT_MS`. */
export async function waitForCondition(
  description: string,
  predicate: () => boolean,
): Promise<void> {
  for (let elapsedMs = 0; elapsedMs < TIMEOUT_MS && !predicate(); elapsedMs += 5) {
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
  assertTrue(description, predicate());
}
