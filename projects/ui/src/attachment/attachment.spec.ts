import { of, throwError } from 'rxjs';
import { render } from '../../test/render';
import { TsAttachment } from './attachment';

const blobs: Blob[] = [];
const revokeObjectUrl = jest.fn();
const savedFileNames: string[] = [];

beforeEach(() => {
  blobs.length = savedFileNames.length = 0;
  revokeObjectUrl.mockClear();
  URL.createObjectURL = (blob) => `blob:${blobs.push(blob as Blob)}`;
  URL.revokeObjectURL = revokeObjectUrl;
  HTMLAnchorElement.prototype.click = function (this: HTMLAnchorElement) {
    savedFileNames.push(this.download);
  };
});

const htmlBlob = new Blob(['<script>1</script>'], { type: 'text/html' });
const createFilePart = (fields: object) => ({
  type: 'file',
  name: 'a',
  mediaType: 'text/html',
  ...fields,
});

it("previews an image with the part's raster type instead of the response's, and revokes its URL", () => {
  const file = createFilePart({ id: '1', mediaType: 'image/png' });
  const screen = render(TsAttachment, { file, chat: { loadFile: () => of(htmlBlob) } });
  expect(screen.query<HTMLImageElement>('img').src).toBe('blob:1');
  expect(blobs.map(({ type }) => type)).toEqual(['image/png']);

  screen.setInputs({ file: createFilePart({}) });
  expect(revokeObjectUrl).toHaveBeenCalledWith('blob:1');
});

it.each([
  { id: '1' },
  { id: '1', mediaType: 'image/svg+xml' },
  { url: `data:text/html;base64,${btoa('<script>1</script>')}` },
  { url: 'data:text/html,%3Cscript>1</script>' },
])('only downloads %j, as application/octet-stream', async (fields) => {
  const screen = render(TsAttachment, {
    file: createFilePart(fields),
    chat: { loadFile: () => of(htmlBlob) },
  });
  expect([screen.queryAll('a, img'), blobs]).toEqual([[], []]);

  screen.click('Download a');
  expect([savedFileNames, blobs[0]!.type]).toEqual([['a'], 'application/octet-stream']);
  expect(await blobs[0]!.text()).toBe('<script>1</script>');
});

it.each(['javascript:alert(1)', 'blob:http://localhost/1'])(
  'renders no link, button or image for %s',
  (url) => {
    expect(
      render(TsAttachment, { file: createFilePart({ url }) }).queryAll('a, button, img'),
    ).toEqual([]);
  },
);

it('links a remote image without loading it', () => {
  const file = createFilePart({ url: 'https://other.example/a.png', mediaType: 'image/png' });
  expect(
    render(TsAttachment, { file })
      .queryAll('a, img')
      .map(({ tagName }) => tagName),
  ).toEqual(['A']);
});

it('shows an alert when a download fails', () => {
  const chat = { loadFile: () => throwError(() => new Error('Gone')) };
  const screen = render(TsAttachment, { file: createFilePart({ id: '1' }), chat });
  screen.click('Download a');
  expect(screen.query('[role=alert]').textContent).toBe('Could not download');
});

it('says that a file was not stored, and offers no download', () => {
  const file = { type: 'file', mediaType: 'image/png', name: 'a.png', notStored: true };
  const screen = render(TsAttachment, { file });
  expect(screen.text).toMatch(/a\.png\s*Not stored on this device/);
  expect(screen.queryAll('a, button, img')).toEqual([]);
});

it('offers no download if the agent serves no files', () => {
  const chat = { loadFile: jest.fn(), capabilities: () => ({ downloads: false }) };
  const screen = render(TsAttachment, {
    file: createFilePart({ id: '1', mediaType: 'image/png' }),
    chat,
  });
  expect([screen.queryAll('button, img'), chat.loadFile.mock.calls]).toEqual([[], []]);
});
