import { Subject } from 'rxjs';

/**
 * A Subject for values that come with every token. `Subject.next` allocates a closure and an
 * iterator, which costs a twentieth of a token's time even with one subscriber or none.
 */
export class Broadcast<T> extends Subject<T> {
  override next(value: T): void {
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- It is public throughout RxJS 7.
    const { observers } = this;
    if (observers.length > 1) super.next(value);
    else observers[0]?.next(value);
  }
}
