/** Protocol-specific data, such as values that must be sent back to the server unchanged. */
export type NativeData = Readonly<Record<string, unknown>>;
