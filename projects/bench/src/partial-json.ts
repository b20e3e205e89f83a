/* Measures a partial JSON value after every delta, against the AI SDK's parser. */
import { parsePartialJson } from 'ai';
import { Subject, lastValueFrom } from 'rxjs';
import { selectPartialObject } from 'turnstream';
import { ndjson, type NdjsonEvent } from 'turnstream/ndjson';
import { ENDPOINT } from './fixture.ts';
import { measureMedians } from './measure.ts';
import { formatMs, formatRatio, printHeader, printRow } from './table.ts';

/** Above this product of the delta count and the length, the AI SDK takes minutes. */
const MAX_COMPETITOR_WORK = 1e9;
const SENTENCE = 'Walk through the old town, then take the tram. ';

const DOCUMENT_FACTORIES: Record<string, (size: number) => unknown> = {
  records: (size) => ({
    items: Array.from({ length: size / 80 }, (_, id) => ({ id, done: false, plan: SENTENCE })),
  }),
  'one string': (size) => ({ text: SENTENCE.repeat(size / SENTENCE.length) }),
};

const agent = ndjson({ endpoint: ENDPOINT });

async function parseWithOperator(deltas: readonly string[]): Promise<string> {
  const events$ = new Subject<NdjsonEvent>();
  const lastValue = lastValueFrom(events$.pipe(selectPartialObject(agent)));
  for (const delta of deltas) {
    events$.next({ type: 'text', delta });
    // Ends the burst, so that each delta gets a snapshot.
    await Promise.resolve();
  }
  events$.next({ type: 'done' });
  events$.complete();
  return JSON.stringify(await lastValue);
}

async function parseWithAiSdk(deltas: readonly string[]): Promise<string> {
  let text = '';
  let value: unknown;
  for (const delta of deltas) ({ value } = await parsePartialJson((text += delta)));
  return JSON.stringify(value);
}

printHeader(
  'Partial JSON',
  'Document',
  'Size, kB',
  'Delta length',
  'selectPartialObject, ms',
  'µs per delta',
  'ai, ms',
  'ai ÷ turnstream',
);
for (const [documentName, createDocument] of Object.entries(DOCUMENT_FACTORIES)) {
  for (const deltaLength of [1, 50]) {
    for (const sizeKb of [2, 20, 200]) {
      const json = JSON.stringify(createDocument(sizeKb * 1000));
      const deltas = json.match(new RegExp(`.{1,${deltaLength}}`, 'g')) ?? [];
      const hasCompetitor = deltas.length * json.length < MAX_COMPETITOR_WORK;
      const { turnstream = NaN, ai } = await measureMedians(
        {
          turnstream: () => parseWithOperator(deltas),
          ...(hasCompetitor && { ai: () => parseWithAiSdk(deltas) }),
        },
        json,
      );
      printRow(
        documentName,
        sizeKb,
        deltaLength,
        formatMs(turnstream),
        ((turnstream * 1000) / deltas.length).toFixed(1),
        ...(ai ? [formatMs(ai), formatRatio(ai / turnstream)] : ['not run', '']),
      );
    }
  }
}
