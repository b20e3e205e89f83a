import { Component, computed, inject, signal } from '@angular/core';
import { rxResource } from '@angular/core/rxjs-interop';
import { tap } from 'rxjs';
import { isStreamError } from 'turnstream';
import { FaultButtons } from '../shared/fault-buttons';
import { RUNTIME_AGENT } from '../shared/runtime-agent';
import { SourceView } from '../shared/source-view';
import { streamItinerary, type PartialItinerary } from './itinerary';

/** Fills in a form from a reply's JSON while it streams. */
@Component({
  selector: 'app-structured-page',
  imports: [FaultButtons, SourceView],
  templateUrl: './structured-page.html',
  styleUrl: './structured-page.css',
})
export default class StructuredPage {
  readonly #agent = inject(RUNTIME_AGENT);
  /** A new object for each click, so that the same prompt starts another turn. */
  readonly #request = signal<{ prompt: string } | undefined>(undefined);
  /** A resource is `resolved` from its first value, so completion is tracked separately. */
  readonly #completedRequest = signal<object | undefined>(undefined);

  protected readonly resource = rxResource({
    params: this.#request,
    stream: ({ params }) =>
      streamItinerary(this.#agent, params.prompt).pipe(
        tap({ complete: () => this.#completedRequest.set(params) }),
      ),
  });

  protected readonly itinerary = computed((): PartialItinerary => {
    const error = this.resource.error();
    const value = error ? isStreamError(error) && error.partialValue : this.resource.value();
    return value || {};
  });

  protected readonly status = computed(() => {
    const status = this.resource.status();
    if (status !== 'resolved') return status;
    return this.#completedRequest() === this.#request() ? 'complete' : 'streaming';
  });

  protected generateItinerary(city: string, replyKind: string): void {
    this.#request.set({ prompt: `One ${replyKind} itinerary for ${city}` });
  }
}
