import type { Answer, QuestionField } from 'turnstream';

type Control = HTMLInputElement & HTMLSelectElement;

/** Reads a question's form, whose controls are named by field index. Omits blank fields. */
export function readAnswer(fields: readonly QuestionField[], form: HTMLFormElement): Answer {
  return Object.fromEntries(
    fields.flatMap((field, index) => {
      const value = readFieldValue(field, getControl(form, index));
      return value === undefined ? [] : [[field.name, value]];
    }),
  );
}

export function getControl(form: HTMLFormElement, fieldIndex: number): Control {
  return form.elements.namedItem(`field-${fieldIndex}`) as Control;
}

export function readFieldValue(
  { type, options, multiple }: QuestionField,
  { value, checked, selectedOptions }: Control,
): unknown {
  if (type === 'boolean') return checked;
  if (!value.trim()) return undefined;
  // An option's DOM value is its index, so that a numeric value keeps its type.
  if (multiple) return Array.from(selectedOptions, (option) => options?.[+option.value]?.value);
  if (type === 'choice') return options?.[Number(value)]?.value;
  return type === 'number' ? Number(value) : value;
}
