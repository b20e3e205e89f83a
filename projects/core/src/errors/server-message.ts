import { isObject, tryParseJson } from '../util/json';

/** Where servers put their message. OpenRouter puts the provider's error in `metadata.raw`. */
const MESSAGE_KEY_PATTERN = /^(errors?|error_?(message|msg)|message|details?|metadata|raw)$/i;
/** Such as `overloaded_error`. A tool's error does not end the reply. */
const ERROR_TYPE_PATTERN = /^(?!tool)([a-z_]+_)?error$/;
const MAX_DEPTH = 9;

/** Joins the messages in a server's parsed error, including those of the errors that it wraps. */
export function getServerMessage(error: unknown): string {
  return [...new Set(findMessages(error, MAX_DEPTH))].join(' ');
}

/** Whether JSON that is not an event of the protocol reports a failure. */
export function isErrorBody(body: unknown): boolean {
  const [fields] = [body].flat();
  if (!isObject(fields)) return false;
  const { type, error } = fields;
  return typeof type === 'string'
    ? ERROR_TYPE_PATTERN.test(type)
    : !!(error || getServerMessage(fields));
}

function findMessages(value: unknown, depth: number): string[] {
  if (!depth) return [];
  const findNested = (item: unknown): string[] => findMessages(item, depth - 1);
  if (typeof value === 'string') {
    // A gateway quotes the provider's JSON as a string.
    const parsed = tryParseJson(value);
    const messages = typeof parsed === 'object' ? findNested(parsed) : [];
    return messages.length || !value ? messages : [value];
  }
  if (Array.isArray(value)) return value.flatMap(findNested);
  return Object.entries(isObject(value) ? value : {}).flatMap(([key, item]) =>
    MESSAGE_KEY_PATTERN.test(key) ? findNested(item) : [],
  );
}
