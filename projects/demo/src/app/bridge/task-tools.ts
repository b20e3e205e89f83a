import { inject } from '@angular/core';
import { TaskStore } from './task-store';
import { registerTool } from './webmcp';

const TASK_ID_SCHEMA = {
  type: 'object',
  properties: { id: { type: 'integer' } },
  required: ['id'],
};

/** Registers the task tools. Only the read-only tool runs without approval. */
export function registerTaskTools(): void {
  const taskStore = inject(TaskStore);

  registerTool({
    name: 'list_tasks',
    title: 'List the tasks',
    description: 'Lists every task, with its id and whether it is done.',
    annotations: { readOnlyHint: true },
    execute: () => taskStore.tasks(),
  });
  registerTool<{ title: string }>({
    name: 'add_task',
    title: 'Add a task',
    description: 'Adds an open task.',
    inputSchema: {
      type: 'object',
      properties: { title: { type: 'string', minLength: 1 } },
      required: ['title'],
    },
    execute: ({ title }) => taskStore.add(title),
  });
  registerTool<{ id: number }>({
    name: 'complete_task',
    title: 'Complete a task',
    description: 'Marks a task as done.',
    inputSchema: TASK_ID_SCHEMA,
    execute: ({ id }) => taskStore.setDone(id, true),
  });
  registerTool<{ id: number }>({
    name: 'delete_task',
    title: 'Delete a task',
    description: 'Deletes a task for good.',
    inputSchema: TASK_ID_SCHEMA,
    execute: ({ id }) => taskStore.remove(id),
  });
}
