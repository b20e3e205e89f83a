import type { Answer, QuestionField } from 'turnstream';
import { isJsonEqual } from 'turnstream/internal';
import { writeText } from '../composer/text-edit';
import { getControl, readFieldValue } from './read-answer';

/** Fills a question's form. It skips a control that has its value, such as `1.0` for `1`. */
export function writeAnswer(
  fields: readonly QuestionField[],
  form: HTMLFormElement,
  answer: Answer,
): void {
  const values = new Map<string, unknown>(Object.entries(answer));
  for (const [index, field] of fields.entries()) {
    const [control, value] = [getControl(form, index), values.get(field.name)];
    if (isJsonEqual(readFieldValue(field, control), value)) continue;
    if (field.type === 'boolean') {
      control.checked = value === true;
    } else if (field.type === 'choice') {
      const selectedValues = [value].flat();
      for (const option of control.options) {
        const optionValue = option.value ? field.options?.[+option.value]?.value : undefined;
        option.selected = selectedValues.includes(optionValue);
      }
    } else {
      writeText(control, typeof value === 'string' || typeof value === 'number' ? `${value}` : '');
    }
  }
}
