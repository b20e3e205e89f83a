/** A citation in a text. */
export interface ResponsesAnnotation {
  readonly type: string;
  readonly url?: string;
  readonly title?: string;
  readonly file_id?: string;
  readonly filename?: string;
  readonly [field: string]: unknown;
}

/** One entry of an item's `content` or `summary`. */
export interface ResponsesContent {
  readonly type?: string;
  readonly text?: string;
  readonly refusal?: string;
  readonly annotations?: readonly ResponsesAnnotation[];
  readonly [field: string]: unknown;
}

/** An item of a response's `output` or a request's `input`. Its fields depend on `type`. */
export interface ResponsesItem {
  readonly type: string;
  readonly id?: string;
  readonly status?: string;
  readonly role?: string;
  readonly content?: string | readonly ResponsesContent[];
  readonly summary?: readonly ResponsesContent[];
  readonly encrypted_content?: string | null;
  readonly call_id?: string;
  readonly name?: string;
  readonly arguments?: unknown;
  readonly approval_request_id?: string | null;
  readonly [field: string]: unknown;
}

/** The response object, as the first and last events carry it. */
export interface ResponsesResource {
  readonly id: string;
  readonly status?: string;
  readonly model?: string;
  readonly created_at?: number;
  readonly store?: boolean;
  readonly output?: readonly ResponsesItem[];
  readonly error?: unknown;
  readonly incomplete_details?: { readonly reason?: string } | null;
  readonly usage?: {
    readonly input_tokens?: number;
    readonly output_tokens?: number;
    readonly total_tokens?: number;
    readonly input_tokens_details?: { readonly cached_tokens?: number };
    readonly output_tokens_details?: { readonly reasoning_tokens?: number };
  } | null;
}

/** The statuses of a response that has ended. */
export const END_STATUSES = ['completed', 'incomplete', 'failed', 'cancelled'] as const;

/** Returns the text of an item's `content` or `summary`. */
export function joinContent(content: ResponsesItem['content'], separator = ''): string {
  if (typeof content === 'string') return content;
  return content?.map(({ text, refusal }) => text ?? refusal ?? '').join(separator) ?? '';
}
