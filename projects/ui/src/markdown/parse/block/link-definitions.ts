/* https://spec.commonmark.org/0.31.2/#link-reference-definitions */
import { getTokenizer } from '../inline/tokenizer';
import { appendItem } from '../model/chunked-list';
import type { ParserState } from './state';

const LABEL = /^\[((?:[^[\]\\]|\\[^]){1,999})\]:[ \t\n]*/;
const LINE_END = /^[ \t]*(?:\n|$)/;

/** Moves the definitions at the start of `paragraph` to `state`, and returns the remaining text. */
export function extractLinkDefinitions(state: ParserState, paragraph: string): string {
  let text = paragraph;
  for (let match; (match = LABEL.exec(text));) {
    const { helpers, utils } = getTokenizer();
    const label = utils.normalizeReference(match[1] ?? '');
    const destination = helpers.parseLinkDestination(text, match[0].length, text.length);
    if (!label || !destination.ok) break;

    const afterDestination = text.slice(destination.pos);
    const titleStart = afterDestination.search(/[^ \t\n]/);
    const title = helpers.parseLinkTitle(afterDestination, titleStart, afterDestination.length);
    const hasTitle = titleStart > 0 && title.ok && LINE_END.test(afterDestination.slice(title.pos));
    const rest = afterDestination.slice(hasTitle ? title.pos : 0);
    if (!LINE_END.test(rest)) break;

    const definition = { label, href: destination.str, title: hasTitle ? title.str : '' };
    state.linkDefinitions = appendItem(state.linkDefinitions, definition);
    text = rest.replace(LINE_END, '');
  }
  return text;
}
