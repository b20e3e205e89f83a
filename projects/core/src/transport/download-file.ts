import { map, reduce, type Observable } from 'rxjs';
import { StreamError } from '../errors/stream-error';
import type { Http } from './http';
import type { HttpRequest } from './http-request';

const MAX_DOWNLOAD_MIB = 64;

/** Emits the response's body. `fileId` names it in the error for an oversized one. */
export function downloadFile(http: Http, request: HttpRequest, fileId: string): Observable<Blob> {
  return http.request(request, ({ bytes$, headers }) => {
    let byteCount = 0;
    return bytes$.pipe(
      reduce((chunks: BlobPart[], bytes) => {
        byteCount += bytes.length;
        if (byteCount > MAX_DOWNLOAD_MIB * 2 ** 20) {
          throw new StreamError(
            'too_large',
            `Attachment "${fileId}" exceeds ${MAX_DOWNLOAD_MIB} MiB.`,
          );
        }
        chunks.push(bytes as BlobPart);
        return chunks;
      }, []),
      map((chunks) => new Blob(chunks, { type: headers.get('content-type') ?? '' })),
    );
  });
}
