import assert from 'node:assert/strict';
import { textOf, getToolCalls, type ConversationState } from 'turnstream';
import type { DurableExtra, Snapshot } from 'turnstream/durable';

/** Asserts that a state matches the server's history, which is fetched without turnstream code. */
export async function assertMatchesHistory(
  { id, messages, extra }: ConversationState<DurableExtra>,
  endpoint: URL,
): Promise<void> {
  const history = (await (await fetch(`${endpoint.href}/${id ?? ''}`)).json()) as Snapshot;
  const expected = history.messages
    .filter(({ display }) => display === 'visible')
    .map(({ id, role, parts }) => ({
      id,
      role,
      types: parts.map(({ type }) => type.replace('dynamic-', '')),
      texts: parts.flatMap((part) => ('text' in part ? [part.text] : [])),
      calls: parts.flatMap((part) =>
        'toolName' in part ? [[part.toolName, part.input, part.output, part.errorText]] : [],
      ),
    }));
  const actual = messages
    .filter(({ undelivered }) => !undelivered)
    .map((message) => ({
      id: message.serverId ?? message.id,
      role: message.role,
      types: message.parts.map(({ type }) => type),
      texts: message.parts.flatMap((part) => ('text' in part ? [part.text] : [])),
      calls: getToolCalls([message]).map(({ name, input, output, error }) => [
        name,
        input,
        output,
        error,
      ]),
    }));
  assert.deepEqual(actual, expected);
  assert.deepEqual(extra.settlements, history.settlements);
  assert.equal(
    extra.hidden.length,
    history.messages.length - expected.length,
    `Expected extra.hidden to have every message that is not visible. It has: ${textOf(extra.hidden)}`,
  );
}
