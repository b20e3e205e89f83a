import type { Answer, NativeData } from 'turnstream';
import { toRequest, toResume } from './requests';

const SIZES = [
  { value: 'S', label: 'S' },
  { value: 'L', label: 'L' },
];
const $defs = { Size: { type: 'string', enum: ['S', 'L'] }, Loop: { $ref: '#/$defs/Loop' } };
const toNullable = (schema: object) => ({ anyOf: [schema, { type: 'null' }] });
const toList = (items: object) => ({ type: 'array', items });

function answerQuestion(responseSchema: NativeData, answer: Answer) {
  const interrupt = { id: 'i', reason: 'input_required', responseSchema };
  const request = toRequest(interrupt, undefined);
  const [entry] = toResume([interrupt], [{ request, answer }], []);
  return { fields: request.kind === 'question' && request.fields, payload: entry?.payload };
}

describe.each<[string, object, object, unknown, unknown]>([
  [
    'an optional integer',
    toNullable({ type: 'integer' }),
    { type: 'number', required: false },
    2,
    2,
  ],
  ['a list of types', { type: ['boolean', 'null'] }, { type: 'boolean' }, false, false],
  ['a referenced enum', toNullable({ $ref: '#/$defs/Size' }), { options: SIZES }, 'S', 'S'],
  ['allOf', { allOf: [{ $ref: '#/$defs/Size' }] }, { options: SIZES, required: true }, 'L', 'L'],
  [
    'titled constants',
    { oneOf: [{ const: 1, title: 'One' }] },
    { options: [{ value: 1, label: 'One' }] },
    1,
    1,
  ],
  ['an enum or any text', { anyOf: [$defs.Size, { type: 'string' }] }, { type: 'text' }, '1', '1'],
  [
    'a number or a boolean',
    { anyOf: [{ type: 'number' }, { type: 'boolean' }] },
    { type: 'text' },
    'true',
    true,
  ],
  [
    'a list of an enum',
    toList($defs.Size),
    { type: 'choice', multiple: true, options: SIZES },
    ['S'],
    ['S'],
  ],
  ['a list of strings', toList({ type: 'string' }), { type: 'text' }, 'a, 1,', ['a', '1']],
  ['a list as JSON', toList({ type: 'string' }), { type: 'text' }, '["a, b"]', ['a, b']],
  ['a list of numbers', toNullable(toList({ type: 'number' })), { type: 'text' }, '7', [7]],
  ['an object', { type: 'object' }, { type: 'text' }, '{"a":1}', { a: 1 }],
  ['a circular reference', { $ref: '#/$defs/Loop' }, { type: 'text' }, 'a', 'a'],
])('%s', (_, schema, expectedField, value, expectedValue) => {
  it('is answered as a property', () => {
    const objectSchema = { type: 'object', properties: { x: schema }, required: ['x'], $defs };
    const { fields, payload } = answerQuestion(objectSchema, { x: value });
    expect(fields).toMatchObject([{ name: 'x', ...expectedField }]);
    expect(payload).toEqual({ x: expectedValue });
  });

  it('is answered as the only value', () => {
    const { fields, payload } = answerQuestion({ ...schema, $defs }, { value });
    expect(fields).toMatchObject([{ name: 'value', ...expectedField }]);
    expect(payload).toEqual(expectedValue);
  });
});

it('sends null for a blank field that is required and nullable, and omits an optional one', () => {
  const properties = { a: toNullable({ type: 'string' }), b: toNullable({ type: 'string' }) };
  expect(answerQuestion({ properties, required: ['a'] }, {}).payload).toEqual({ a: null });
});

it('offers the fields of every alternative of an object', () => {
  const createVariant = (name: string) => ({
    type: 'object',
    properties: { kind: { const: name }, [name]: { type: 'string' } },
    required: ['kind', name],
  });
  const answer = { kind: 'email', email: 'a@example.com' };
  expect(answerQuestion({ anyOf: ['email', 'phone'].map(createVariant) }, answer)).toMatchObject({
    fields: [
      { name: 'kind', type: 'choice', required: true },
      { name: 'email', required: false },
      { name: 'phone', required: false },
    ],
    payload: answer,
  });
});
