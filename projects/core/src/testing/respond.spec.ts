import { sseFrame } from './respond';

it('writes each line of the data as a separate data field', () => {
  expect(sseFrame('a\n\nb\r\nc', { id: '1' })).toBe('id: 1\ndata: a\ndata: \ndata: b\ndata: c\n\n');
});
