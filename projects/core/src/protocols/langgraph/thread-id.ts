const UUID_PATTERN = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
const FNV_OFFSET = 0x6c62272e07bb014262b821756295c58dn;
const FNV_PRIME = 0x1000000000000000000013bn;

export function isUuid(id: string): boolean {
  return UUID_PATTERN.test(id);
}

/**
 * Returns the id of a conversation's thread. The server accepts only UUIDs, so any other
 * `conversationId` is hashed to one, with 128-bit FNV-1a.
 */
export function toThreadId(conversationId: string): string {
  if (isUuid(conversationId)) return conversationId;
  const hash = new TextEncoder()
    .encode(conversationId)
    .reduce((value, byte) => BigInt.asUintN(128, (value ^ BigInt(byte)) * FNV_PRIME), FNV_OFFSET);
  return hash
    .toString(16)
    .padStart(32, '0')
    .replace(/(.{8})(.{4}).(.{3}).(.{3})/, '$1-$2-4$3-8$4-');
}
