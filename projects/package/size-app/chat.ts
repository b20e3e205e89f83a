import { Component } from '@angular/core';
import { bootstrapApplication } from '@angular/platform-browser';
import { injectConversation, provideTurnstream } from 'turnstream/angular';
import { ndjson } from 'turnstream/ndjson';
import { TsChat } from 'turnstream/ui';

@Component({ selector: 'app-root', imports: [TsChat], template: '<ts-chat [chat]="chat" />' })
class App {
  protected readonly chat = injectConversation();
}

void bootstrapApplication(App, { providers: [provideTurnstream(ndjson({ endpoint: '/api' }))] });
