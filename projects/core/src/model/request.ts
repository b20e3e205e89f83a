import type { ErrorData } from './error-data';
import type { NativeData } from './native-data';

interface RequestBase {
  readonly id: string;
  readonly title?: string;
  readonly description?: string;
  /** True while an answer is being sent to the server. */
  readonly answering?: boolean;
  /** The error from sending the last answer. The request stays open. */
  readonly error?: ErrorData;
  readonly native?: NativeData;
}

/** A request for the user's approval, usually before a tool runs. */
export interface ApprovalRequest extends RequestBase {
  readonly kind: 'approval';
  readonly toolCallId?: string;
  readonly toolName?: string;
  /** The exact arguments that the tool will receive. */
  readonly input?: unknown;
  /** Present if the request comes from the client-side toolbox instead of the server. */
  readonly local?: true;
  /** Present if `respond` accepts edited arguments as `input`. */
  readonly editable?: true;
}

/** One input of a question's form. */
export interface QuestionField {
  readonly name: string;
  readonly type: 'text' | 'number' | 'boolean' | 'choice';
  readonly label?: string;
  readonly required?: boolean;
  /** For `choice`: the answer is a list of the options' values. */
  readonly multiple?: boolean;
  readonly options?: readonly { readonly value: string | number; readonly label: string }[];
}

/** A request for the user to fill in a form. */
export interface QuestionRequest extends RequestBase {
  readonly kind: 'question';
  readonly fields: readonly QuestionField[];
}

/** A request that awaits the user's answer. */
export type UserRequest = ApprovalRequest | QuestionRequest;

/** The answer to an approval. */
export type ApprovalAnswer = {
  readonly approved: boolean;
  readonly reason?: string;
  /** Replaces all of the call's arguments. The request must be `editable`. */
  readonly input?: unknown;
};

/** An approval's `{ approved }`, or a question's values by field name. */
export type Answer = ApprovalAnswer | Readonly<Record<string, unknown>>;

/** A request together with the user's answer. */
export interface AnsweredRequest {
  readonly request: UserRequest;
  readonly answer: Answer;
}
