import { Component, DOCUMENT, ViewEncapsulation, computed, inject, input } from '@angular/core';
import { toObservable, toSignal } from '@angular/core/rxjs-interop';
import { EMPTY, Subject, catchError, map, of, startWith, switchMap, type Observable } from 'rxjs';
import type { Capabilities, Conversation, FilePart } from 'turnstream';
import { injectLabels } from '../config/chat-ui';
import { TsIcon } from '../shared/icon';
import { injectUrlPolicy, isRasterImage } from '../shared/url-policy';
import { createObjectUrl, readDataUrl } from './file-bytes';

/** A store, or any object that loads files. */
export type FileSource = Pick<Conversation, 'loadFile'> & {
  readonly capabilities?: () => Capabilities;
};

/**
 * Renders a file part: a preview for an image, a link for a web URL, otherwise a download button.
 */
@Component({
  selector: 'ts-attachment',
  imports: [TsIcon],
  templateUrl: './attachment.html',
  styleUrls: ['../shared/theme.css', './attachment.css'],
  encapsulation: ViewEncapsulation.None,
})
export class TsAttachment {
  readonly file = input.required<FilePart>();
  /** Loads a file that has no `url`, unless its `capabilities.downloads` is `false`. */
  readonly chat = input<FileSource>();

  readonly #document = inject(DOCUMENT);
  readonly #urlPolicy = injectUrlPolicy();
  protected readonly labels = injectLabels();

  readonly #canDownload = computed(() => this.chat()?.capabilities?.().downloads !== false);
  protected readonly name = computed(() => this.file().name ?? this.labels().attachment);
  protected readonly href = computed(() => this.#urlPolicy.sanitizeLinkUrl(this.file().url));

  /** `undefined` for a file that is only linked, that the agent does not serve, or whose upload has not finished. */
  protected readonly bytes = computed(() => {
    const file = this.file();
    if (file.url) return file.url.startsWith('data:') ? readDataUrl(file.url) : undefined;
    return file.id !== undefined && this.#canDownload() ? this.chat()?.loadFile(file) : undefined;
  });

  protected readonly previewUrl = toSignal(
    toObservable(computed(() => this.#loadPreviewUrl(this.file()))).pipe(
      switchMap((url$) => url$.pipe(startWith(null))),
    ),
  );

  protected readonly downloadRequests$ = new Subject<Observable<Blob>>();
  protected readonly downloadStatus = toSignal(
    this.downloadRequests$.pipe(
      switchMap((bytes$) =>
        bytes$.pipe(
          switchMap((bytes) => createObjectUrl(bytes, 'application/octet-stream')),
          map((url) => this.#saveFile(url)),
          catchError(() => of('failed' as const)),
          startWith('loading' as const),
        ),
      ),
    ),
  );

  #loadPreviewUrl({ mediaType, url }: FilePart): Observable<string | null> {
    if (!isRasterImage(mediaType)) return EMPTY;
    if (url) return of(this.#urlPolicy.sanitizeImageUrl(url));
    return (this.bytes() ?? EMPTY).pipe(
      switchMap((bytes) => createObjectUrl(bytes, mediaType)),
      // The download button remains, and reports the failure when it is clicked.
      catchError(() => EMPTY),
    );
  }

  #saveFile(href: string): 'saved' {
    Object.assign(this.#document.createElement('a'), { href, download: this.name() }).click();
    return 'saved';
  }
}
