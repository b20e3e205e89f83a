import { createElement } from 'react';
import { flushSync } from 'react-dom';
import { createRoot } from 'react-dom/client';
import { Streamdown } from 'streamdown';

/** In its own module, so that only streamdown's page loads React. */
export function createStreamdownRenderer(host: HTMLElement): (text: string) => void {
  const root = createRoot(host);
  return (text) =>
    flushSync(() => root.render(createElement(Streamdown, { controls: false }, text)));
}
