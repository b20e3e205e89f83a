import {
  Component,
  DestroyRef,
  ElementRef,
  NgZone,
  afterNextRender,
  computed,
  inject,
  input,
  type Signal,
} from '@angular/core';
import { toObservable, toSignal } from '@angular/core/rxjs-interop';
import { Observable, filter, map, pairwise, startWith, switchMap } from 'rxjs';
import type { UserRequest } from 'turnstream';
import type { ConversationStore } from 'turnstream/angular';
import { injectLabels } from '../config/chat-ui';
import { parseMarkdown } from '../markdown/parse/document';
import { getPlainText } from '../markdown/parse/plain-text';
import { getRequestTitle } from '../request/request-title';
import { clearAfter } from '../shared/clear-after';

/** In characters. An announcement cannot be paused or skimmed, unlike the text in the thread. */
const MAX_ANNOUNCEMENT_LENGTH = 1500;

/** Announcements are then removed, so that screen reader users do not find the text twice. */
const ANNOUNCEMENT_DURATION_MS = 5000;

/** Announces each reply to screen readers once, when it ends, and each request immediately. */
@Component({
  selector: 'ts-announcer',
  template: `
    @for (region of regions; track region.politeness) {
      <div [attr.aria-live]="region.politeness">
        <!-- A new element per announcement, so that identical text is announced again. -->
        @for (announcement of region.announcements(); track announcement.id) {
          <div>{{ announcement.text }}</div>
        }
      </div>
    }
  `,
  styles: `
    :host {
      position: fixed;
      top: 0;
      width: 1px;
      height: 1px;
      overflow: hidden;
      clip-path: inset(50%);
      white-space: nowrap;
      user-select: none;
    }
  `,
})
export class TsAnnouncer {
  readonly chat = input.required<ConversationStore>();
  readonly isMuted = input(false);
  /** Announced at the end of every turn, in place of its reply. */
  readonly replySummary = input<string>();

  readonly #labels = injectLabels();

  readonly #replies$ = toObservable(this.chat).pipe(
    switchMap(({ turns$ }) => turns$),
    filter(() => !this.isMuted()),
    map(
      ({ error, status, text }) =>
        this.replySummary() ??
        // `TsNotice` announces errors.
        (error ? '' : (this.#labels().messageStatus[status] ?? toAnnouncementText(text))),
    ),
    filter(Boolean),
  );

  readonly #requests$ = toObservable(computed(() => this.chat().requests())).pipe(
    startWith<readonly UserRequest[]>([]),
    pairwise(),
    filter(() => !this.isMuted()),
    map(([previousRequests, currentRequests]) =>
      currentRequests.filter(({ id }) => !previousRequests.some((previous) => previous.id === id)),
    ),
    map((addedRequests) =>
      addedRequests.map((request) => getRequestTitle(request, this.#labels())).join(' '),
    ),
    filter(Boolean),
    map((titles) => this.#labels().answerNeeded(titles)),
  );

  protected readonly regions = [
    { politeness: 'polite', announcements: toAnnouncements(this.#replies$) },
    { politeness: 'assertive', announcements: toAnnouncements(this.#requests$) },
  ];

  constructor() {
    const host = inject<ElementRef<HTMLElement>>(ElementRef).nativeElement;
    // Move the live regions out of the chat, so that they work while it is hidden. Stay inside an
    // enclosing dialog, because a modal dialog makes the rest of the document inert.
    afterNextRender(() => (host.closest('dialog') ?? host.ownerDocument.body).append(host));
    inject(DestroyRef).onDestroy(() => host.remove());
  }
}

function toAnnouncements(
  texts$: Observable<string>,
): Signal<readonly { id: number; text: string }[] | undefined> {
  const zone = inject(NgZone);
  // Inside the zone, the timer would keep the app unstable, and so delay a server's render.
  const outsideZone$ = new Observable<string>((subscriber) =>
    texts$.subscribe((text) => zone.runOutsideAngular(() => subscriber.next(text))),
  );
  return toSignal(
    outsideZone$.pipe(
      map((text, id) => [{ id, text }]),
      clearAfter(ANNOUNCEMENT_DURATION_MS),
    ),
  );
}

function toAnnouncementText(markdown: string): string {
  const isTruncated = markdown.length > MAX_ANNOUNCEMENT_LENGTH;
  const document = parseMarkdown(markdown.slice(0, MAX_ANNOUNCEMENT_LENGTH), isTruncated);
  return getPlainText(document) + (isTruncated ? '…' : '');
}
