import { isJsonEqual } from './json';

it.each<[unknown, unknown, boolean]>([
  [{ a: [1, { b: null }], c: '' }, { c: '', a: [1, { b: null }] }, true],
  [[], {}, false],
  [{ a: undefined }, { b: 1 }, false],
  [JSON.parse('{"__proto__":{}}'), { b: 1 }, false],
])('compares %j with %j in either order', (a, b, expected) => {
  expect([isJsonEqual(a, b), isJsonEqual(b, a)]).toEqual([expected, expected]);
});
