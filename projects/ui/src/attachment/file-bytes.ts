import { Observable, defer, of } from 'rxjs';
import { fromDataUrl } from 'turnstream/internal';

export function readDataUrl(url: string): Observable<Blob> {
  return defer(() => of(fromDataUrl(url, '')));
}

/**
 * Emits an object URL for `bytes`, and revokes it on unsubscribe. The URL has the app's origin, so
 * `type` overrides the blob's media type: as HTML or SVG, the content could run scripts.
 */
export function createObjectUrl(bytes: Blob, type: string): Observable<string> {
  return new Observable((subscriber) => {
    const url = URL.createObjectURL(new Blob([bytes], { type }));
    subscriber.next(url);
    return () => URL.revokeObjectURL(url);
  });
}
