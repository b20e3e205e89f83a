import { DEFAULT_LABELS, type ChatLabels } from 'turnstream/ui';

/** A page cannot distinguish a CORS failure from a network failure, so this names both. */
const NETWORK_HINT = `Check that the server is running, and that its CORS headers allow ${location.origin}.`;

/** Labels for a developer who connects a server. The defaults are for end users, and omit CORS. */
export const OWN_SERVER_LABELS: Partial<ChatLabels> = {
  // A durable agent retries a network error without limit, so it shows only this label.
  reconnecting: `${DEFAULT_LABELS.reconnecting} ${NETWORK_HINT}`,
  error(error) {
    if (error.code === 'network_error') return `The request got no response. ${NETWORK_HINT}`;
    const text = DEFAULT_LABELS.error(error);
    return error.code === 'unauthorized'
      ? `The bearer token is missing or invalid. Enter it under “Change endpoint…”. ${text}`
      : text;
  },
};
