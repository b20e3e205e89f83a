import type { Frame } from './format';
import { SeenIds } from './seen-ids';

/** Tracks the position in an SSE stream, and filters the duplicates of a resumed connection. */
export class EventCursor {
  /** For the `Last-Event-ID` header. */
  lastId: string | undefined;
  /** The number of frames delivered. */
  deliveredCount = 0;
  /** Ids are opaque and unordered, so detecting a duplicate requires all previous ids. */
  readonly #seenIds = new SeenIds();
  /** Set only while a new connection catches up, to avoid hashing an id for every token. */
  #previousIds: Set<string> | undefined;
  /** Ids are optional. The server resends the frames that follow the last id. */
  #framesSinceLastId = 0;
  #framesToSkip = 0;

  /** Call before each new connection. */
  resume(): void {
    this.#previousIds ??= this.#seenIds.toSet();
    this.#framesToSkip = this.#framesSinceLastId;
  }

  isNew({ id }: Frame): boolean {
    if (this.#previousIds && this.#isDuplicate(id, this.#previousIds)) return false;
    this.#previousIds = undefined;
    this.deliveredCount++;
    if (id) {
      this.#seenIds.add(id);
      this.lastId = id;
      this.#framesSinceLastId = 0;
    } else {
      this.#framesSinceLastId++;
    }
    return true;
  }

  #isDuplicate(id: string | undefined, previousIds: Set<string>): boolean {
    if (!id) return this.#framesToSkip-- > 0;
    // Some servers ignore the header and replay from the start or from an earlier id.
    this.#framesToSkip = id === this.lastId ? this.#framesSinceLastId : Infinity;
    return previousIds.has(id);
  }
}
