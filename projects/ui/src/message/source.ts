import { Component, computed, input } from '@angular/core';
import type { SourcePart } from 'turnstream';
import { injectLabels } from '../config/chat-ui';
import { TsIcon } from '../shared/icon';
import { injectUrlPolicy } from '../shared/url-policy';

/** A source cited by a reply. The title is untrusted, so the URL's hostname is shown too. */
@Component({
  selector: 'ts-source',
  imports: [TsIcon],
  template: `
    @let title = source().title ?? labels().source;
    @if (link(); as link) {
      <a class="ts-chip" target="_blank" rel="noopener noreferrer" [href]="link.href">
        <ts-icon name="link" /><bdi>{{ title }}</bdi
        ><small>{{ link.hostname }}</small>
      </a>
    } @else {
      <span class="ts-chip"
        ><bdi>{{ title }}</bdi></span
      >
    }
  `,
})
export class TsSource {
  readonly source = input.required<SourcePart>();

  readonly #urlPolicy = injectUrlPolicy();
  protected readonly labels = injectLabels();
  protected readonly link = computed(() => {
    const href = this.#urlPolicy.sanitizeLinkUrl(this.source().url);
    return href ? new URL(href) : undefined;
  });
}
