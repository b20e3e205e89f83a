import { NgTemplateOutlet } from '@angular/common';
import { Component, computed, inject, input } from '@angular/core';
import type { Message, Part } from 'turnstream';
import { TsAttachment, type FileSource } from '../attachment/attachment';
import { TsMarkdown } from '../markdown/markdown';
import { TsReasoning } from '../reasoning/reasoning';
import { TemplateScope } from '../templates/template-scope';
import { TsToolCard } from '../tool-card/tool-card';
import { TsSource } from './source';

/** Renders one chunk of a message's parts, each with its custom template or the default. */
@Component({
  selector: 'ts-parts',
  imports: [NgTemplateOutlet, TsAttachment, TsMarkdown, TsReasoning, TsSource, TsToolCard],
  templateUrl: './parts.html',
  host: { '[class.ts-custom-parts]': 'hasCustomTemplate()' },
})
export class TsParts {
  readonly parts = input.required<readonly Part[]>();
  readonly author = input.required<Message['role']>();
  /** A signal, so that a token in another chunk does not refresh this one. */
  readonly message = input.required<() => Message>();
  readonly chat = input<FileSource>();

  protected readonly templates = inject(TemplateScope);
  protected readonly hasCustomTemplate = computed(() =>
    this.parts().some((part) => this.templates.findPartTemplate(part, this.author())),
  );
  /** Passed as a signal, so that it is computed only for a message that has a citation. */
  protected readonly sources = computed(
    () => this.message()().parts.filter((part) => part.type === 'source'),
    {
      equal: (first, second) =>
        first.length === second.length && first.every((source, index) => source === second[index]),
    },
  );
}
