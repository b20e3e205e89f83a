import { httpResource } from '@angular/common/http';
import { Component, computed, input } from '@angular/core';
import { TsMarkdown } from 'turnstream/ui';

/** Renders one of this app's source files without its imports, so the sample cannot go out of date. */
@Component({
  selector: 'app-source-view',
  imports: [TsMarkdown],
  template: `<ts-markdown [text]="codeBlock()" />`,
})
export class SourceView {
  readonly path = input.required<string>();

  /** The build copies these files to a dot directory, which TypeScript excludes from compilation. */
  readonly #source = httpResource.text(() => `/.source/${this.path()}`);

  protected readonly codeBlock = computed(() => {
    const source = this.#source.hasValue() ? this.#source.value() : '';
    return `~~~ts\n${source.replace(/^import [^;]*;\n/gm, '').trim()}\n~~~`;
  });
}
