import type { EnvironmentInjector } from '@angular/core';
import { animationFrames, lastValueFrom, map, take, toArray } from 'rxjs';
import { RENDERERS, type RendererName } from './markdown-renderers';
import { END_MARKER, createSection } from './sections';

const DELTA_LENGTH = 40;
const FRAME_BUDGET_MS = 1000 / 60;

/** Loads a renderer, and defines `streamMarkdown()`, which renders a reply of `size` characters. */
export async function prepareMarkdown(
  injector: EnvironmentInjector,
  name: RendererName,
  size: number,
): Promise<void> {
  let reply = '';
  for (let index = 0; reply.length < size; index++) reply += createSection(index);
  reply += END_MARKER;

  const scroller = document.body.appendChild(document.createElement('div'));
  scroller.style.cssText = 'width: 1000px; height: 700px; overflow: auto; line-height: 1.6';
  const render = await RENDERERS[name](
    scroller.appendChild(document.createElement('div')),
    injector,
  );

  /** Returns the duration of the update's script, style and layout, in ms. */
  function renderUpdate(index: number): number {
    const startTime = performance.now();
    const end = (index + 1) * DELTA_LENGTH;
    render(reply.slice(0, end), reply.slice(end - DELTA_LENGTH, end));
    scroller.scrollTop = scroller.scrollHeight;
    return performance.now() - startTime;
  }

  async function streamMarkdown(): Promise<void> {
    const durations = await lastValueFrom(
      animationFrames().pipe(
        take(Math.ceil(reply.length / DELTA_LENGTH) + 1),
        map((_, index) => renderUpdate(index)),
        toArray(),
      ),
    );
    const slowFrameCount = durations.filter((duration) => duration > FRAME_BUDGET_MS).length;
    Object.assign(globalThis, { slowFrameCount });
  }
  Object.assign(globalThis, { streamMarkdown });
}
