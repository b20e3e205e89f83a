import { Component, computed, input } from '@angular/core';
import { isObject, isString, type DataPart } from 'turnstream';
import { TsMarkdown } from 'turnstream/ui';

/** Renders a `data` part that has a title and content, as the scripted agent's artifacts do. */
@Component({
  selector: 'app-artifact-card',
  imports: [TsMarkdown],
  template: `
    @if (artifact(); as artifact) {
      <figure>
        <figcaption class="caption">{{ artifact.title }}</figcaption>
        <ts-markdown [text]="artifact.content" />
      </figure>
    }
  `,
  styles: `
    figure {
      margin: 0;
      padding: 0.75rem 1rem;
      border-radius: 0.75rem;
      background: var(--tint);
    }
  `,
})
export class ArtifactCard {
  readonly part = input.required<DataPart>();

  protected readonly artifact = computed(() => {
    const { data } = this.part();
    const { title, content } = isObject(data) ? data : {};
    return isString(title) && isString(content) ? { title, content } : undefined;
  });
}
