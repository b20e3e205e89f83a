import { StreamError } from '../errors/stream-error';
import type { ToolDescription } from '../model/tool-description';

const MAX_NAME_LENGTH = 64;

/**
 * Returns a name that providers accept: up to 64 letters, digits, `_` and `-`. An alias depends
 * only on `name`, so the history stays valid when other tools are added or removed.
 */
export function toWireName(name: string): string {
  const sanitizedName = name.replace(/[^\w-]/g, '_');
  if (sanitizedName === name && name && name.length <= MAX_NAME_LENGTH) return name;
  const suffix = `_${computeHash(name)}`;
  return sanitizedName.slice(0, MAX_NAME_LENGTH - suffix.length) + suffix;
}

/** Maps each wire alias to its tool name. Throws `invalid_request` if two aliases collide. */
export function mapAliasesToNames(tools: readonly ToolDescription[]): ReadonlyMap<string, string> {
  const names = new Map<string, string>();
  for (const { name } of tools) {
    const alias = toWireName(name);
    const conflictingName = names.get(alias);
    if (conflictingName !== undefined) {
      const message = `The tools "${conflictingName}" and "${name}" have the same wire name "${alias}". Rename one.`;
      throw new StreamError('invalid_request', message);
    }
    names.set(alias, name);
  }
  return names;
}

/** FNV-1a. */
function computeHash(text: string): string {
  let value = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) {
    value = Math.imul(value ^ text.charCodeAt(index), 0x01000193);
  }
  return (value >>> 0).toString(36);
}
