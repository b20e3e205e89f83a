import { signal, type Signal } from '@angular/core';

type FieldSignals<State> = { readonly [Field in keyof State]: Signal<State[Field]> };

/** Creates a read-only signal for each field of `initialState`, and a function that sets them all. */
export function createFieldSignals<State extends object>(
  initialState: State,
): { signals: FieldSignals<State>; setFields: (state: State) => void } {
  const fields = (Object.keys(initialState) as (keyof State)[]).map(
    (name) => [name, signal(initialState[name])] as const,
  );
  const signals = Object.fromEntries(fields.map(([name, field]) => [name, field.asReadonly()]));
  return {
    signals: signals as FieldSignals<State>,
    setFields(state) {
      for (const [name, field] of fields) field.set(state[name]);
    },
  };
}
