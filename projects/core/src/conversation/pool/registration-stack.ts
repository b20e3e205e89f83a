import { BehaviorSubject } from 'rxjs';

/**
 * Holds the most recently registered value of a shared conversation's option, because the first may
 * belong to a destroyed component.
 */
export class RegistrationStack<T> {
  readonly active$ = new BehaviorSubject<T | undefined>(undefined);
  readonly #registrations = new Set<{ readonly value: T }>();

  /**
   * Returns a function that unregisters `value`. The last value stays active, for turns that
   * continue after every reference is released.
   */
  register(value: T | undefined): (() => void) | undefined {
    if (value === undefined) return undefined;
    const registration = { value };
    this.#registrations.add(registration);
    this.active$.next(value);
    return () => {
      this.#registrations.delete(registration);
      const latestRegistration = [...this.#registrations].at(-1);
      if (latestRegistration) this.active$.next(latestRegistration.value);
    };
  }
}
