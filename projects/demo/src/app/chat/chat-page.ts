import { Component, computed, effect, inject, input, signal, untracked } from '@angular/core';
import { takeUntilDestroyed, toObservable } from '@angular/core/rxjs-interop';
import { Router, RouterLink, type NavigationBehaviorOptions, type UrlTree } from '@angular/router';
import { switchMap } from 'rxjs';
import { createIndexedDbStorage } from 'turnstream';
import { injectConversation, injectConversationList } from 'turnstream/angular';
import { TsChat, TsConversationList, TsPartTemplate, provideChatUi } from 'turnstream/ui';
import { FaultButtons } from '../shared/fault-buttons';
import { Welcome } from '../shared/welcome';
import { AgentRegistry } from './agent-registry';
import { ArtifactCard } from './artifact-card';
import { EndpointDialog } from './endpoint-dialog';
import { importLegacyList } from './import-legacy-list';
import { OWN_SERVER_LABELS } from './own-server-labels';
import { PROTOCOLS, toProtocol } from './protocols';

const storage = createIndexedDbStorage();

/** One chat page for all protocols. Its inputs are bound to the URL's query parameters. */
@Component({
  selector: 'app-chat-page',
  imports: [
    ArtifactCard,
    EndpointDialog,
    FaultButtons,
    RouterLink,
    TsChat,
    TsConversationList,
    TsPartTemplate,
    Welcome,
  ],
  providers: [
    provideChatUi(() => {
      const { endpoint } = inject(ChatPage);
      return { labels: () => (endpoint() ? OWN_SERVER_LABELS : {}) };
    }),
  ],
  templateUrl: './chat-page.html',
  styleUrl: './chat-page.css',
})
export default class ChatPage {
  readonly protocol = input(toProtocol(undefined), { transform: toProtocol });
  readonly endpoint = input<string>();
  /** The value of the protocol's own `setting`. */
  readonly setting = input<string>();
  readonly id = input<string>();

  readonly #router = inject(Router);
  readonly #agentRegistry = inject(AgentRegistry);
  protected readonly agent = computed(() =>
    this.#agentRegistry.getAgent(this.protocol(), this.endpoint(), this.setting()),
  );

  protected readonly chat = injectConversation({
    agent: this.agent,
    id: computed(
      () =>
        this.id() ??
        (this.agent().definition.serverNamesConversations ? null : crypto.randomUUID()),
    ),
    storage,
  });
  protected readonly list = injectConversationList({ agent: this.agent, storage });

  /** The conversation's id, once it has a message or a draft. */
  readonly #usedId = computed(() => {
    const { text, files } = this.chat.composerDraft();
    return this.chat.thread().length || text || files.length ? this.chat.id() : null;
  });

  /** Whether the sidebar is shown on a narrow viewport. */
  protected readonly isMenuOpen = signal(false);

  protected readonly protocols = PROTOCOLS;
  protected readonly prompts = [
    'What is the weather in Lisbon?',
    'Book a train trip',
    'Show me some Markdown',
    'Tell me a long story',
  ];

  protected readonly getUrl = (id: string): string =>
    this.#router.serializeUrl(this.#createUrlTree(id));

  constructor() {
    this.#router.events.pipe(takeUntilDestroyed()).subscribe(() => this.isMenuOpen.set(false));

    toObservable(this.agent)
      .pipe(
        switchMap((agent) => importLegacyList(agent, storage)),
        takeUntilDestroyed(),
      )
      .subscribe();

    // With its id in the URL, a conversation is restored on reload and can open in another tab.
    effect(() => {
      const id = this.#usedId();
      if (id && id !== untracked(this.id)) this.openConversation(id, { replaceUrl: true });
    });
  }

  /** @param id - `null` for a new conversation. */
  protected openConversation(id: string | null, options?: NavigationBehaviorOptions): void {
    void this.#router.navigateByUrl(this.#createUrlTree(id), options);
  }

  /** After a failed first send, a server has assigned no id, so "New" links to the current URL. */
  protected resetUnnamedConversation(): void {
    this.isMenuOpen.set(false);
    if (this.chat.id() === null && this.chat.thread().length) this.chat.reset();
  }

  protected leaveConversation(deletedId: string): void {
    if (deletedId === this.id()) this.openConversation(null, { replaceUrl: true });
  }

  #createUrlTree(id: string | null): UrlTree {
    // From the inputs, so that the list's links are rendered again when they change.
    const queryParams = {
      protocol: this.protocol().key,
      endpoint: this.endpoint(),
      setting: this.setting(),
      id,
    };
    return this.#router.createUrlTree(['/chat'], { queryParams });
  }
}
