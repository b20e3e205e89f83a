/* These read the structure of the SDK's `UIMessage`, so that no type of `ai` is imported. */

interface AnyUiMessage {
  readonly parts: readonly { readonly type: string }[];
  readonly metadata?: unknown;
}

/** The type map of an AI SDK `UIMessage<Metadata, DataParts, Tools>`. */
export interface InferUiMessageTypes<UiMessage extends AnyUiMessage> {
  readonly tools: {
    [
      Part in Extract<UiMessage['parts'][number], { state: 'output-available' }> as NameAfter<
        'tool-',
        Part
      >
    ]: Part extends { input: infer Input; output: infer Output }
      ? { readonly input: Input; readonly output: Output }
      : never;
  };
  readonly data: {
    [Part in UiMessage['parts'][number] as NameAfter<'data-', Part>]: Part extends {
      data: infer Data;
    }
      ? Data
      : never;
  };
  readonly metadata: unknown extends UiMessage['metadata']
    ? Record<string, unknown>
    : UiMessage['metadata'] & object;
}

type NameAfter<Prefix extends string, Part> = Part extends { type: `${Prefix}${infer Name}` }
  ? Name
  : never;
