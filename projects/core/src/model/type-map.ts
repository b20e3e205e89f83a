import type { DataPart, Message, Part, ToolPart, ToolStatus } from './message';

/** An app's own types for the content of messages. A missing key leaves that content `unknown`. */
export interface TypeMap {
  /** By tool name: `{ input, output }`. */
  readonly tools?: object;
  /** By the name of a data part: its `data`. */
  readonly data?: object;
  readonly metadata?: object;
}

/** Carries a type map to the `types` option. */
export interface TypeMapToken<Types extends TypeMap = TypeMap> {
  /** Never set. */
  readonly '~types'?: Types;
}

/**
 * Declares a conversation's types. Nothing is validated against them.
 *
 * @example
 * openConversation(agent, { types: defineTypes<{ data: { order: Order } }>() });
 */
export function defineTypes<Types extends TypeMap>(): TypeMapToken<Types> {
  return {};
}

type PartialJson<T> = T extends readonly (infer Item)[]
  ? readonly PartialJson<Item>[]
  : T extends object
    ? { readonly [Key in keyof T]?: PartialJson<T[Key]> }
    : T extends string
      ? string
      : T;

/** A call of one tool. `input` and `output` are certain to be present after `success`. */
export type TypedToolPart<Name extends string, Input, Output> = Omit<
  ToolPart,
  'name' | 'status' | 'input' | 'originalInput' | 'partialInput' | 'output'
> & {
  readonly name: Name;
  readonly originalInput?: Input;
  readonly partialInput?: PartialJson<Input>;
} & (
    | { readonly status: 'success'; readonly input: Input; readonly output: Output }
    | {
        readonly status: Exclude<ToolStatus, 'success'>;
        readonly input?: Input;
        readonly output?: Output;
      }
  );

type ToolParts<Tools> = {
  [Name in keyof Tools & string]: Tools[Name] extends {
    readonly input: infer Input;
    readonly output: infer Output;
  }
    ? TypedToolPart<Name, Input, Output>
    : never;
}[keyof Tools & string];

type DataParts<Data> = {
  [Name in keyof Data & string]: Omit<DataPart, 'name' | 'data'> & {
    readonly name: Name;
    readonly data: Data[Name];
  };
}[keyof Data & string];

/** A `Part` whose tool calls and data are unions that narrow by `name`. */
export type TypedPart<Types extends TypeMap> =
  | Exclude<Part, ToolPart | DataPart>
  | (Types extends { readonly tools: infer Tools } ? ToolParts<Tools> : ToolPart)
  | (Types extends { readonly data: infer Data } ? DataParts<Data> : DataPart);

/** A `Message` with the parts and metadata of a type map. */
export interface TypedMessage<Types extends TypeMap> extends Omit<Message, 'parts' | 'metadata'> {
  readonly parts: readonly TypedPart<Types>[];
  readonly metadata?: Types extends { readonly metadata: infer Metadata }
    ? Readonly<Metadata>
    : Message['metadata'];
}

/** `T` with the types of `Members`. It is `T` itself if no type map was given. */
export type Retyped<T, Types, Members> = [Types] extends [never]
  ? T
  : Omit<T, keyof Members> & Members;
