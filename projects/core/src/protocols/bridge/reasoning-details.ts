import { isString } from 'turnstream';
import type { Fields } from './decode-fields';

const TEXT_FIELDS = new Map<unknown, string>([
  ['reasoning.text', 'text'],
  ['reasoning.summary', 'summary'],
]);

/** Returns the readable text of an entry of `reasoning_details`. An encrypted entry has none. */
export function getDetailText(detail: Fields): string {
  const text = detail[TEXT_FIELDS.get(detail['type']) ?? ''];
  return isString(text) ? text : '';
}

/** Adds a streamed fragment to `details`. A signature is valid only for its block's complete text. */
export function appendDetail(details: Fields[], fragment: Fields): void {
  const textField = TEXT_FIELDS.get(fragment['type']);
  const block = details.at(-1);
  if (!textField || !block || !isSameBlock(block, fragment)) {
    details.push(fragment);
    return;
  }
  const newFields = Object.entries(fragment).filter(([name]) => !block[name]);
  details[details.length - 1] = {
    ...block,
    ...Object.fromEntries(newFields.filter(([, value]) => value != null)),
    [textField]: getDetailText(block) + getDetailText(fragment),
  };
}

function isSameBlock(block: Fields, fragment: Fields): boolean {
  // A signature ends its block, so text without that signature starts the next.
  if (block['signature'] && !fragment['signature'] && getDetailText(fragment)) return false;
  return ['type', 'index', 'id', 'signature'].every((name) => {
    const values = [block[name], fragment[name]].filter((value) => value != null && value !== '');
    return new Set(values).size < 2;
  });
}
