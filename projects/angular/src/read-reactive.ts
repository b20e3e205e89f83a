import type { Reactive } from './options';

export function readReactive<T extends object | string | null | undefined>(value: Reactive<T>): T {
  return typeof value === 'function' ? (value as () => T)() : value;
}
