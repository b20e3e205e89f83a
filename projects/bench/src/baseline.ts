import type { ClientRunner, Protocol } from './fixture.ts';

/** Creates the minimal client: it reads, decodes, splits, parses and appends, with no validation. */
export function createBaseline(protocol: Protocol): ClientRunner {
  const isSse = protocol.contentType === 'text/event-stream';
  const isRaw = protocol.contentType === 'text/plain';
  return async (fixture) => {
    const reader = (await fixture.fetch('stream')).body?.getReader();
    const decoder = new TextDecoder();
    let [partialLine, reply] = ['', ''];
    for (let result = await reader?.read(); result?.value; result = await reader?.read()) {
      const text = decoder.decode(result.value, { stream: true });
      if (isRaw) {
        reply += text;
        continue;
      }
      let lineStart = 0;
      for (
        let lineEnd = text.indexOf('\n');
        lineEnd >= 0;
        lineEnd = text.indexOf('\n', lineStart)
      ) {
        const line = partialLine + text.slice(lineStart, lineEnd);
        partialLine = '';
        lineStart = lineEnd + 1;
        if (isSse && (!line.startsWith('data: ') || line === 'data: [DONE]')) continue;
        reply += protocol.extractText(JSON.parse(isSse ? line.slice(6) : line) as never) ?? '';
      }
      partialLine += text.slice(lineStart);
    }
    return reply;
  };
}
