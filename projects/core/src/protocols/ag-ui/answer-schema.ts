import {
  isNumber,
  isObject,
  isString,
  tryParseJson,
  type NativeData,
  type QuestionField,
} from 'turnstream';
import { compact } from 'turnstream/internal';

/* Converts an interrupt's JSON Schema to a form, and the form's values to what the schema expects. */

/** Bounds the work on a recursive schema. */
const MAX_VARIANT_VISITS = 1000;

/** A schema as a flat list of alternatives, without `$ref`, `anyOf`, `oneOf` or `allOf`. */
export class AnswerSchema {
  /** The alternatives other than `null`. */
  readonly #variants: NativeData[] = [];
  #isNullable = false;
  #visitCount = 0;
  readonly #schema: unknown;
  readonly #root: unknown;

  constructor(schema: unknown, root = schema) {
    this.#schema = schema;
    this.#root = root;
    this.#addVariants(schema, {});
  }

  /** Whether every alternative has one of `types`. */
  hasType(...types: unknown[]): boolean {
    return this.#variants.length > 0 && this.#variants.every(({ type }) => types.includes(type));
  }

  /** Returns a field for each property. It is required if every alternative requires it. */
  toFields(): QuestionField[] {
    return [...this.#getProperties()].map(([name, schema]) =>
      schema.toField(name, this.#isRequired(name)),
    );
  }

  toField(name: string, isRequired: boolean): QuestionField {
    const { title, description } = isObject(this.#schema) ? this.#schema : ({} as NativeData);
    const label = [title, description].find(isString);
    const field = compact({ name, label, required: isRequired && !this.#isNullable });
    const isList = this.hasType('array');
    const options = (isList ? this.#getItems() : this).#getOptions();
    if (options) return { ...field, type: 'choice', options, ...(isList && { multiple: true }) };
    if (this.hasType('number', 'integer')) return { ...field, type: 'number' };
    return { ...field, type: this.hasType('boolean') ? 'boolean' : 'text' };
  }

  /** Parses the text of a field that cannot be a string. Valid values are returned unchanged. */
  parseValue(value: unknown): unknown {
    if (value === undefined) return this.#isNullable ? null : undefined;
    if (isObject(value)) return this.#parseProperties(value);
    const acceptsText = this.#variants.some(({ type = 'string' }) => type === 'string');
    if (!isString(value) || acceptsText) return value;
    const parsed = tryParseJson(value);
    if (Array.isArray(parsed) || !this.hasType('array')) return parsed ?? value;
    const items = this.#getItems();
    if (isObject(parsed)) return [parsed];
    return value
      .split(/[,\n]/)
      .map((item) => item.trim())
      .filter(Boolean)
      .map((item) => items.parseValue(item));
  }

  #parseProperties(values: NativeData): NativeData {
    const parsedEntries = [...this.#getProperties()].flatMap(([name, schema]) => {
      const value = Object.hasOwn(values, name) ? values[name] : undefined;
      const parsed =
        value !== undefined || this.#isRequired(name) ? schema.parseValue(value) : value;
      return parsed === undefined ? [] : [[name, parsed] as const];
    });
    return { ...values, ...Object.fromEntries(parsedEntries) };
  }

  #isRequired(name: string): boolean {
    return this.#variants.every(
      ({ required }) => Array.isArray(required) && required.includes(name),
    );
  }

  #getProperties(): Map<string, AnswerSchema> {
    const entries = this.#variants.flatMap(({ properties }) =>
      Object.entries(isObject(properties) ? properties : {}),
    );
    const schemasByName = new Map<string, unknown[]>();
    for (const [name, schema] of entries) {
      schemasByName.set(name, [...(schemasByName.get(name) ?? []), schema]);
    }
    return new Map([...schemasByName].map(([name, schemas]) => [name, this.#createUnion(schemas)]));
  }

  #getItems(): AnswerSchema {
    return this.#createUnion(this.#variants.map(({ items }) => items ?? {}));
  }

  #createUnion(anyOf: readonly unknown[]): AnswerSchema {
    return new AnswerSchema(anyOf.length === 1 ? anyOf[0] : { anyOf }, this.#root);
  }

  /** Returns `undefined` unless every alternative lists its values. */
  #getOptions(): QuestionField['options'] {
    const options: { value: string | number; label: string }[] = [];
    for (const { enum: listedValues, const: constant, title } of this.#variants) {
      const values: unknown[] = Array.isArray(listedValues) ? listedValues : [constant];
      const choices = values.filter((value) => isString(value) || isNumber(value));
      if (!choices.length) return undefined;
      const label = constant !== undefined && isString(title) ? title : undefined;
      options.push(...choices.map((value) => ({ value, label: label ?? String(value) })));
    }
    return options.length ? options : undefined;
  }

  /** @param inherited - The keywords of the enclosing schemas. */
  #addVariants(schema: unknown, inherited: NativeData): void {
    if (!isObject(schema) || ++this.#visitCount > MAX_VARIANT_VISITS) return;
    const { $ref, anyOf, oneOf, allOf, ...ownKeywords } = schema;
    const keywords = { ...inherited, ...ownKeywords };
    const { type } = keywords;
    const alternatives: unknown = isString($ref)
      ? [this.#resolveReference($ref)]
      : // Generators wrap one `$ref` in `allOf`. An intersection is read as a union.
        (anyOf ??
        oneOf ??
        allOf ??
        (Array.isArray(type) && type.map((item: unknown) => ({ type: item }))));
    if (Array.isArray(alternatives)) {
      const { title: _title, ...sharedKeywords } = keywords;
      for (const alternative of alternatives) this.#addVariants(alternative, sharedKeywords);
    } else if (type === 'null') this.#isNullable = true;
    else this.#variants.push(keywords);
  }

  /** Only references within the schema are resolved. Any other accepts every value. */
  #resolveReference(reference: string): unknown {
    const [base, ...keys] = reference.split('/');
    const target = keys.reduce<unknown>(
      (parent, key) => (isObject(parent) ? parent[key] : undefined),
      base === '#' ? this.#root : undefined,
    );
    return target ?? {};
  }
}
