type Container = unknown[] | Record<string, unknown>;

/** An array or object that is not closed yet. */
interface Frame {
  container: Container;
  /** The key of the member being written. `undefined` in an object that expects a key. */
  key: string | number | undefined;
}

/** Builds a JSON value in document order. Snapshots share every subtree that has not changed. */
export class JsonBuilder {
  readonly #root: unknown[] = [];
  readonly #frames: Frame[] = [{ container: this.#root, key: 0 }];
  /** The number of leading `frames` that are in no snapshot, and so can change in place. */
  #mutableCount = 1;

  get path(): (string | number)[] {
    return this.#frames.slice(1).flatMap(({ key }) => key ?? []);
  }

  get expectsKey(): boolean {
    return this.#getFrame(-1).key === undefined;
  }

  /** Returns the current value, which later calls never mutate. */
  takeSnapshot(): unknown {
    this.#mutableCount = 1;
    return this.#root[0];
  }

  openContainer(container: Container): void {
    this.setValue(container);
    this.#frames.push({ container, key: Array.isArray(container) ? 0 : undefined });
    this.#mutableCount = this.#frames.length;
  }

  closeContainer(): void {
    this.#frames.pop();
    this.#mutableCount = Math.min(this.#mutableCount, this.#frames.length);
  }

  setKey(key: string): void {
    this.#getFrame(-1).key = key;
  }

  startNextMember(): void {
    const frame = this.#getFrame(-1);
    frame.key = typeof frame.key === 'number' ? frame.key + 1 : undefined;
  }

  setValue(value: unknown): void {
    const lastFrame = this.#getFrame(-1);
    if (Reflect.get(lastFrame.container, lastFrame.key ?? '') === value) return;
    for (; this.#mutableCount < this.#frames.length; this.#mutableCount++) {
      const frame = this.#getFrame(this.#mutableCount);
      const { container } = frame;
      frame.container = Array.isArray(container) ? container.slice() : { ...container };
      setMember(this.#getFrame(this.#mutableCount - 1), frame.container);
    }
    setMember(lastFrame, value);
  }

  #getFrame(index: number): Frame {
    return this.#frames.at(index) as Frame;
  }
}

function setMember({ container, key = '' }: Frame, value: unknown): void {
  // As in `JSON.parse`, this key is an own property. An assignment would replace the prototype.
  if (key === '__proto__') {
    const descriptor = { value, enumerable: true, writable: true, configurable: true };
    Object.defineProperty(container, key, descriptor);
  } else (container as Record<string | number, unknown>)[key] = value;
}
