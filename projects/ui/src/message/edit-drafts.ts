import { Injectable, signal } from '@angular/core';

/** The texts of a thread's open editors. They outlast a message that a branch switch hides. */
@Injectable()
export class EditDrafts {
  readonly #texts = signal<Readonly<Record<string, string | undefined>>>({});

  getText(key: string): string | undefined {
    return this.#texts()[key];
  }

  /** @param text - `undefined` closes the editor. */
  setText(key: string, text: string | undefined): void {
    this.#texts.update((texts) => ({ ...texts, [key]: text }));
  }
}
