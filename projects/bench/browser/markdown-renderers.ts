import {
  ApplicationRef,
  createComponent,
  createEnvironmentInjector,
  type EnvironmentInjector,
} from '@angular/core';
import { TsMarkdown, provideChatUi } from 'turnstream/ui';

/** Updates the DOM synchronously. `text` ends with `delta`, which is empty for the last update. */
export type Render = (text: string, delta: string) => void;

type CreateRenderer = (
  host: HTMLElement,
  injector: EnvironmentInjector,
) => Render | Promise<Render>;

const BLOCKS_PER_GROUP = 8;

export const RENDERERS = {
  /** Parses nothing: one text node per block, in contained groups. */
  baseline(host) {
    let group = host;
    let block: Text | undefined;
    let blockCount = 0;
    return (_, delta) => {
      for (const [index, text] of delta.split('\n\n').entries()) {
        if (index || !block) {
          if (blockCount++ % BLOCKS_PER_GROUP === 0) {
            group = host.appendChild(document.createElement('div'));
            group.style.contain = 'content';
          }
          block = group.appendChild(document.createElement('p')).appendChild(new Text());
        }
        block.appendData(text);
      }
    };
  },

  turnstream(host, injector) {
    const providers = provideChatUi({ highlight: () => undefined, smooth: false });
    const environmentInjector = createEnvironmentInjector(providers, injector);
    const component = createComponent(TsMarkdown, { environmentInjector });
    const application = injector.get(ApplicationRef);
    component.setInput('text', '');
    application.attachView(component.hostView);
    host.append(component.location.nativeElement as HTMLElement);
    return (text, delta) => {
      component.setInput('text', text);
      component.setInput('streaming', delta !== '');
      application.tick();
    };
  },

  async 'streaming-markdown'(host) {
    const library = await import('streaming-markdown');
    const parser = library.parser(library.default_renderer(host));
    host.className = 'plain-markdown';
    return (_, delta) => (delta ? library.parser_write(parser, delta) : library.parser_end(parser));
  },

  async streamdown(host) {
    const { createStreamdownRenderer } = await import('./streamdown');
    host.className = 'plain-markdown';
    return createStreamdownRenderer(host);
  },
} satisfies Record<string, CreateRenderer>;

export type RendererName = keyof typeof RENDERERS;
