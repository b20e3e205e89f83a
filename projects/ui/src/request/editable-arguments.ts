import { formatData } from '../shared/format-data';

/** The layout of more controls, or of more text in them, would block the page. */
const MAX_CONTROL_COUNT = 100;
const MAX_TOTAL_LENGTH = 100_000;

export interface EditableArgument {
  readonly name: string;
  readonly type: string;
  /** A string verbatim, anything else as indented JSON. */
  readonly text: string;
}

/** Returns the arguments that are small enough for a control each, and how many others there are. */
export function selectEditableArguments(input: Readonly<Record<string, unknown>>): {
  editable: EditableArgument[];
  omittedCount: number;
} {
  const names = Object.keys(input).filter((name) => input[name] !== undefined);
  let remainingLength = MAX_TOTAL_LENGTH;
  const editable = names.slice(0, MAX_CONTROL_COUNT).flatMap((name) => {
    const value = input[name];
    const text = formatData(value);
    if (name.length + text.length > remainingLength) return [];
    remainingLength -= name.length + text.length;
    return { name, type: typeof value, text };
  });
  return { editable, omittedCount: names.length - editable.length };
}
