import { Component, inject } from '@angular/core';
import { TaskStore } from './task-store';

@Component({
  selector: 'app-task-list',
  template: `
    <ul aria-label="Tasks">
      @for (task of taskStore.tasks(); track task.id) {
        <li>
          <label>
            <input
              type="checkbox"
              [checked]="task.done"
              (change)="taskStore.setDone(task.id, !task.done)"
            />
            <span>{{ task.title }}</span>
          </label>
          <span class="muted">#{{ task.id }}</span>
          <button
            type="button"
            class="button"
            [attr.aria-label]="'Delete ' + task.title"
            (click)="taskStore.remove(task.id); titleInput.focus()"
          >
            Delete
          </button>
        </li>
      }
    </ul>
    <form
      class="row"
      (submit)="$event.preventDefault(); taskStore.add(titleInput.value); titleInput.value = ''"
    >
      <input
        #titleInput
        class="field"
        required
        pattern=".*\\S.*"
        title="Not only spaces"
        aria-label="New task"
        placeholder="New task"
      />
      <button type="submit" class="button">Add</button>
    </form>
  `,
  styles: `
    :host {
      flex: 1;
      padding: 1rem;
      overflow-y: auto;
      background: var(--panel);
    }

    ul {
      margin: 0;
      padding: 0;
    }

    li,
    label {
      display: flex;
      align-items: center;
      gap: 0.65rem;
    }

    li {
      margin-bottom: 0.5rem;
      padding: 0.5rem 0.5rem 0.5rem 0.75rem;
      border: 1px solid var(--border);
      border-radius: 0.75rem;
      background: var(--page);
    }

    label,
    .field {
      flex: 1;
      accent-color: var(--accent);
      overflow-wrap: anywhere;
    }

    :checked + span {
      color: var(--muted);
      text-decoration: line-through;
    }

    form {
      align-items: stretch;
    }
  `,
})
export class TaskList {
  protected readonly taskStore = inject(TaskStore);
}
