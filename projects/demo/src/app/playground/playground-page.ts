import { JsonPipe } from '@angular/common';
import { Component, inject, signal } from '@angular/core';
import { toSignal } from '@angular/core/rxjs-interop';
import {
  Subject,
  catchError,
  endWith,
  map,
  mergeWith,
  of,
  scan,
  startWith,
  switchMap,
  takeWhile,
  tap,
  type Observable,
} from 'rxjs';
import { toStreamError } from 'turnstream';
import type { RuntimeEvent } from 'turnstream/runtime';
import { FaultButtons } from '../shared/fault-buttons';
import { RUNTIME_AGENT } from '../shared/runtime-agent';
import { SourceView } from '../shared/source-view';
import { streamCalls } from './recipes/calls';
import { streamDeltas } from './recipes/deltas';
import { collectTitle } from './recipes/object';
import { streamObject } from './recipes/partial';
import { recoverFromFailure } from './recipes/recover';
import { streamWithTimeout } from './recipes/timeout';
import { collectReply } from './recipes/reply';
import { streamState } from './recipes/state';
import { streamText } from './recipes/text';

const STORY = 'Tell me a long story';
const WEATHER = 'What is the weather in Lisbon?';
const ITINERARY = 'An itinerary for Lisbon';

const RECIPES = [
  { name: 'reduceToState', fileName: 'state.ts', createStream: streamState, prompt: STORY },
  { name: 'collect', fileName: 'reply.ts', createStream: collectReply, prompt: STORY },
  { name: 'selectTextDeltas', fileName: 'deltas.ts', createStream: streamDeltas, prompt: STORY },
  { name: 'selectToolCalls', fileName: 'calls.ts', createStream: streamCalls, prompt: WEATHER },
  {
    name: 'selectPartialObject',
    fileName: 'partial.ts',
    createStream: streamObject,
    prompt: ITINERARY,
  },
  { name: 'collectObject', fileName: 'object.ts', createStream: collectTitle, prompt: ITINERARY },
  {
    name: 'throwOnAgentError',
    fileName: 'recover.ts',
    createStream: recoverFromFailure,
    prompt: 'Please fail',
  },
  { name: 'ofType', fileName: 'text.ts', createStream: streamText, prompt: STORY },
  { name: 'takeUntil', fileName: 'timeout.ts', createStream: streamWithTimeout, prompt: STORY },
] as const;

type RecipeOption = (typeof RECIPES)[number];

interface RunState {
  readonly status: string;
  readonly value?: unknown;
}

const IDLE_STATE: RunState = { status: 'not subscribed' };

/** Runs an RxJS pipeline on an injected agent, and shows its input events and latest output value. */
@Component({
  selector: 'app-playground-page',
  imports: [FaultButtons, JsonPipe, SourceView],
  templateUrl: './playground-page.html',
  styleUrl: './playground-page.css',
})
export default class PlaygroundPage {
  readonly #agent = inject(RUNTIME_AGENT);

  protected readonly recipes = RECIPES;
  protected readonly selectedRecipe = signal<RecipeOption>(RECIPES[0]);
  protected readonly events = signal<readonly { type: string; fields: string }[]>([]);
  protected readonly unsubscribe$ = new Subject<void>();
  /** `null` clears the output. */
  readonly #prompt$ = new Subject<string | null>();

  protected readonly runState = toSignal(
    this.#prompt$.pipe(
      tap(() => this.events.set([])),
      switchMap((content) => (content ? this.#runRecipe(content) : of(IDLE_STATE))),
    ),
    { initialValue: IDLE_STATE },
  );

  protected selectRecipe(recipe: RecipeOption): void {
    this.selectedRecipe.set(recipe);
    this.#prompt$.next(null);
  }

  protected subscribe(content: string): void {
    this.#prompt$.next(content);
  }

  #runRecipe(content: string): Observable<RunState> {
    const { createStream } = this.selectedRecipe();
    const logEvent = ({ type, ...fields }: RuntimeEvent): void =>
      this.events.update((events) => [...events, { type, fields: JSON.stringify(fields) }]);

    return this.#agent.createConversation({ title: content }).pipe(
      switchMap(({ conversationRef }) =>
        createStream(this.#agent, { conversationRef, content }, logEvent),
      ),
      map((value) => ({ status: 'running', value })),
      endWith({ status: 'complete' }),
      catchError((error: unknown) => of({ status: `error: ${toStreamError(error).code}` })),
      // The last value describes a stream that is now closed, so it is removed.
      mergeWith(this.unsubscribe$.pipe(map(() => ({ status: 'unsubscribed', value: undefined })))),
      startWith({ status: 'running' }),
      takeWhile(({ status }) => status === 'running', true),
      scan((state: RunState, update) => ({ ...state, ...update })),
    );
  }
}
