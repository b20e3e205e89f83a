import { Service, signal } from '@angular/core';

export interface Task {
  readonly id: number;
  readonly title: string;
  readonly done: boolean;
}

/** The task list's state. It has no dependency on agent code. */
@Service()
export class TaskStore {
  readonly #tasks = signal<readonly Task[]>([
    { id: 1, title: 'Draft the release notes', done: true },
    { id: 2, title: 'Review the pricing page', done: false },
    { id: 3, title: 'Record the demo video', done: false },
    { id: 4, title: 'Invite the beta testers', done: false },
  ]);
  #lastId = this.#tasks().length;

  readonly tasks = this.#tasks.asReadonly();

  add(title: string): Task {
    const task = { id: ++this.#lastId, title, done: false };
    this.#tasks.update((tasks) => [...tasks, task]);
    return task;
  }

  setDone(id: number, isDone: boolean): Task {
    const updatedTask = { ...this.#getTask(id), done: isDone };
    this.#tasks.update((tasks) => tasks.map((task) => (task.id === id ? updatedTask : task)));
    return updatedTask;
  }

  remove(id: number): Task {
    const removedTask = this.#getTask(id);
    this.#tasks.update((tasks) => tasks.filter((task) => task !== removedTask));
    return removedTask;
  }

  #getTask(id: number): Task {
    const task = this.#tasks().find((candidate) => candidate.id === id);
    if (!task) throw new Error(`There is no task ${id}.`);
    return task;
  }
}
