import { httpResource } from '@angular/common/http';
import { Component, inject, input } from '@angular/core';
import { isObject, type UserRequest } from 'turnstream';
import { agentToken, injectConversation } from 'turnstream/angular';
import { createWebMCPSource, openAICompatible, toolbox } from 'turnstream/bridge';
import { TsChat, TsRequest, TsRequestTemplate } from 'turnstream/ui';
import { Welcome } from '../shared/welcome';
import { TaskList } from './task-list';
import { TaskStore } from './task-store';
import { registerTaskTools } from './task-tools';

const MODEL_AGENT = agentToken(() => openAICompatible({ endpoint: '/api/model/openai' }));

/** A chat whose model reads and edits the task list through client-side WebMCP tools. */
@Component({
  selector: 'app-bridge-page',
  imports: [TaskList, TsChat, TsRequest, TsRequestTemplate, Welcome],
  template: `
    <section aria-labelledby="tasks-heading">
      <div class="bar">
        <h1 id="tasks-heading" class="grow">Launch tasks</h1>
        <span class="badge">{{ webMcpLabel() }}</span>
        <span class="badge">{{ chat.tools().length }} tools</span>
      </div>
      <app-task-list />
    </section>
    <section aria-label="Assistant">
      <div class="bar">
        <b class="grow">Assistant</b>
        @if (model.hasValue()) {
          <span class="badge">{{ model.value().name }}</span>
        }
        <button type="button" class="button" (click)="chat.reset()">Clear</button>
      </div>
      <ts-chat [chat]="chat" [suggestions]="chat.thread().length ? [] : prompts">
        <app-welcome heading="Let it work the list">
          It reads the tasks freely, and asks you before each change.
        </app-welcome>
        <ng-template tsRequest let-request let-respond="respond">
          <ts-request [request]="request" [chat]="chat" (answered)="respond($event)">
            @if (findTaskTitle(request); as title) {
              <p>
                Task: <b>{{ title }}</b>
              </p>
            }
          </ts-request>
        </ng-template>
      </ts-chat>
    </section>
  `,
  styles: `
    ts-chat {
      flex: 1;
    }
  `,
  host: { class: 'split' },
})
export default class BridgePage {
  readonly webMcpLabel = input.required<string>();

  readonly #taskStore = inject(TaskStore);
  protected readonly chat = injectConversation({
    agent: MODEL_AGENT,
    id: 'tasks',
    tools: toolbox(createWebMCPSource()),
  });

  protected readonly model = httpResource<{ name: string }>(() => '/api/model');
  protected readonly prompts = [
    'What is still open?',
    'Add Order the cake',
    'Complete the pricing review',
    'Delete the video task',
  ];

  constructor() {
    registerTaskTools();
  }

  /** The title comes from the page's own data, so the model cannot misname the task. */
  protected findTaskTitle(request: UserRequest): string | undefined {
    // The user's edit of the arguments takes precedence.
    const edit: unknown = this.chat.composerDraft().answers[request.id];
    const input = request.kind === 'approval' && request.input;
    const id = [edit, input].filter(isObject).find((values) => 'id' in values)?.['id'];
    return this.#taskStore.tasks().find((task) => task.id === Number(id))?.title;
  }
}
