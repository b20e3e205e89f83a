import type { Observable } from 'rxjs';
import type { Tool } from './tool';

/**
 * A `Tool` that records its definition for `InferToolTypes`. No member uses the type parameter, so
 * that tools stay assignable to each other, as in `tools.push(anotherTool)`.
 */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type, @typescript-eslint/no-unused-vars -- see above
export interface DefinedTool<_Types> extends Tool {}

/** The type map of a tuple of tools from `defineTool`. */
export interface InferToolTypes<ToolList extends readonly [Tool, ...Tool[]]> {
  readonly tools: {
    [Item in ToolList[number] as Definition<Item>['name']]: {
      readonly input: Definition<Item>['input'];
      readonly output: ToJson<Result<Awaited<Definition<Item>['output']>>>;
    };
  };
}

type Definition<Item> =
  Item extends DefinedTool<infer Types extends { name: string; input: unknown; output: unknown }>
    ? Types
    : never;

type Result<Returned> = Returned extends Observable<infer Value> ? Value : Returned;

/** The type of a value after `cloneJson`. */
type ToJson<T> = T extends { toJSON(): infer Json }
  ? Json
  : T extends bigint
    ? string
    : T extends ReadonlyMap<infer Key, infer Value>
      ? [ToJson<Key>, ToJson<Value>][]
      : T extends ReadonlySet<infer Value>
        ? ToJson<Value>[]
        : T extends (...args: never[]) => unknown
          ? undefined
          : T extends object
            ? { [Key in keyof T]: ToJson<T[Key]> }
            : T;
