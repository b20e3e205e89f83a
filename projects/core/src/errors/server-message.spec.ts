import { getServerMessage } from './server-message';

const wrapRaw = (raw: unknown) => ({ error: { message: 'Provider failed.', metadata: { raw } } });

it.each([
  [wrapRaw('Too long'), 'Provider failed. Too long'],
  [wrapRaw('{"type":"error","error":{"message":"Too long"}}'), 'Provider failed. Too long'],
  [wrapRaw({ detail: 'Too long' }), 'Provider failed. Too long'],
  [wrapRaw('{"reason":"Too long"}'), 'Provider failed. {"reason":"Too long"}'],
  [wrapRaw('Provider failed.'), 'Provider failed.'],
  [[{ error: { code: 400, message: 'Too long' } }], 'Too long'],
  [{ errors: [{ message: 'A.' }, { message: 'B.' }] }, 'A. B.'],
  [{ error: { code: 'long' }, message: 'Too long' }, 'Too long'],
  [{ code: 1 }, ''],
  [JSON.parse(`${'['.repeat(500)}"deep"${']'.repeat(500)}`), ''],
])('finds the message of error %#', (error: unknown, expected) => {
  expect(getServerMessage(error)).toBe(expected);
});
