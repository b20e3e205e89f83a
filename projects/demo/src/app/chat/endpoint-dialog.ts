import {
  Component,
  ElementRef,
  Injector,
  afterNextRender,
  computed,
  inject,
  input,
  signal,
  viewChild,
} from '@angular/core';
import { Router } from '@angular/router';
import { AgentRegistry } from './agent-registry';
import { PROTOCOLS, toProtocol, type Protocol } from './protocols';

type FormValues = Readonly<Record<'protocol' | 'endpoint' | 'setting' | 'token', string>>;

/** Lets the user connect the chat to a server: its protocol, URL and bearer token. */
@Component({
  selector: 'app-endpoint-dialog',
  templateUrl: './endpoint-dialog.html',
  styles: `
    :host,
    form,
    label {
      display: grid;
      gap: 0.4rem;
    }

    :host > .caption {
      padding-inline: 0.6rem;
    }

    dialog {
      width: 28rem;
      padding: 1.25rem;
      border: 1px solid var(--border);
      border-radius: 1rem;
      background: var(--page);
      color: inherit;

      &::backdrop {
        background: rgb(0 0 0 / 45%);
      }
    }

    form {
      gap: 0.75rem;
    }

    h2 {
      font-size: 1.1rem;
    }
  `,
})
export class EndpointDialog {
  readonly protocol = input.required<Protocol>();
  readonly endpoint = input<string>();
  readonly setting = input<string>();

  readonly #router = inject(Router);
  protected readonly agentRegistry = inject(AgentRegistry);
  protected readonly protocols = PROTOCOLS;
  /** The form's values. `undefined` while the dialog is closed. */
  protected readonly values = signal<FormValues | undefined>(undefined);
  protected readonly selectedProtocol = computed(() => toProtocol(this.values()?.protocol));
  protected readonly dialog = viewChild.required<ElementRef<HTMLDialogElement>>('dialog');
  readonly #injector = inject(Injector);

  protected openDialog(): void {
    this.values.set({
      protocol: this.protocol().key,
      endpoint: this.endpoint() ?? '',
      setting: this.setting() ?? '',
      token: '',
    });
    afterNextRender(() => this.dialog().nativeElement.showModal(), { injector: this.#injector });
  }

  protected updateValues(changes: Partial<FormValues>): void {
    this.values.update((values) => values && { ...values, ...changes });
  }

  protected connect({ protocol, endpoint, setting, token }: FormValues): void {
    // The field never shows a stored token, so an empty one keeps it.
    if (endpoint && token.trim()) this.agentRegistry.setToken(endpoint, token.trim());
    const isSameServer = protocol === this.protocol().key && endpoint === (this.endpoint() ?? '');
    const queryParams = {
      protocol,
      endpoint: endpoint || null,
      setting: (endpoint && setting.trim()) || null,
      ...(!isSameServer && { id: null }),
    };
    void this.#router.navigate([], { queryParams, queryParamsHandling: 'merge' });
  }
}
