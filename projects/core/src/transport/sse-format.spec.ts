import { sseFormat } from './sse-format';

/** Returns the data of each frame, followed by the error message if there is one. */
function readChunks(chunks: Iterable<string>, maxSize = 100): string[] {
  const results: string[] = [];
  const framer = sseFormat.createFramer(({ data }) => results.push(data), maxSize);
  try {
    for (const chunk of chunks) framer.feed(chunk);
    framer.end();
  } catch (error) {
    results.push((error as Error).message);
  }
  return results;
}

it.each([
  ['data: a\n\nerror: {"message":"Full"}\n\ndata: b\n\n', ['a', 'Full']],
  ['data: a\r\n\r\nError: Full\r\n\r\n', ['a', 'Full']],
  ['data: a\r\r{"error":\r{"message":"Full"}}\r', ['a', 'Full']],
  ['data: a\n\n{"error":{"message":"Full"}}', ['a', 'Full']],
  [': ping\r\ndata: a\r\ndata: b\r\n\r\nother: c\ndata: d', ['a\nb', 'd']],
])('reads %j alike wherever its chunks end', (body, expected) => {
  expect(readChunks(body)).toEqual(expected);
  for (let index = 0; index <= body.length; index++) {
    expect(readChunks([body.slice(0, index), body.slice(index)])).toEqual(expected);
  }
});

it.each(['data: ', ': ', 'other: '])('limits an endless line that starts with "%s"', (start) => {
  expect(readChunks(start + 'a'.repeat(200))).toEqual([expect.stringContaining('maxEventSize')]);
});
