import { openConversation, getToolCalls, type Agent } from 'turnstream';
import type { Fixture } from '../fixture.ts';

/** Runs one turn as an app does, with default options and a `state$` subscriber. Returns the reply text. */
export async function runConversation(agent: Agent, fixture: Fixture): Promise<string> {
  const hasClientHistory = agent.definition.history === 'client';
  const chat = openConversation(agent, {
    id: 'c',
    messages: hasClientHistory ? fixture.history : [],
  });
  let latestState = chat.state;
  chat.state$.subscribe((state) => (latestState = state));
  const reply = await chat.send('Hi');
  chat.close();
  if (!fixture.isToolInput) return reply.text;
  const [toolCall] = getToolCalls(latestState.messages.slice(-1));
  return toolCall?.input ? (toolCall.inputText ?? '') : '';
}
