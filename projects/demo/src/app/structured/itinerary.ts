import { concatMap, type Observable } from 'rxjs';
import { reconnect, selectPartialObject, type PartialValue } from 'turnstream';
import type { RuntimeAgent } from 'turnstream/runtime';
import * as z from 'zod/mini';

const schema = z.object({
  title: z.string(),
  summary: z.string(),
  days: z.array(z.object({ name: z.string(), plan: z.string() })),
  budgetEuros: z.number().check(z.positive('must be positive')),
});

export type PartialItinerary = PartialValue<z.input<typeof schema>>;

// The page passes this to rxResource({ params, stream }).
export function streamItinerary(
  agent: RuntimeAgent,
  content: string,
): Observable<PartialItinerary> {
  return agent.createConversation({ title: content }).pipe(
    concatMap(({ conversationRef }) =>
      agent.streamMessage({ conversationRef, content }).pipe(reconnect()),
    ),
    selectPartialObject(agent, schema),
  );
}
