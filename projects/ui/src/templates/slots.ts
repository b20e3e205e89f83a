import { Directive, TemplateRef, inject, input } from '@angular/core';
import type { Answer, ApprovalRequest, Message, UserRequest } from 'turnstream';
import type { CallOf, MessageOf, MessageSource, ToolName } from './templates';

/** The context of a message's header or footer: `let-message`. */
export interface MessageContext<MessageType = Message> {
  readonly $implicit: MessageType;
}

/** The inputs that a message's header and footer share. */
@Directive()
export abstract class MessageSlot<Chat extends MessageSource = MessageSource> {
  /** Limits the template to the messages of one role. */
  readonly role = input<Message['role']>();
  /** A store with `types`, which then type the message. */
  readonly chat = input<Chat>();
  readonly template = inject<TemplateRef<MessageContext>>(TemplateRef);
}

/**
 * Renders a row above each message, for an avatar, a name or a time.
 *
 * @example
 * <ng-template tsMessageHeader let-message>{{ message.createdAt | date: 'shortTime' }}</ng-template>
 */
@Directive({ selector: 'ng-template[tsMessageHeader]' })
export class TsMessageHeaderTemplate<
  Chat extends MessageSource = MessageSource,
> extends MessageSlot<Chat> {
  static ngTemplateContextGuard<Chat extends MessageSource>(
    _directive: TsMessageHeaderTemplate<Chat>,
    _context: unknown,
  ): _context is MessageContext<MessageOf<Chat>> {
    return true;
  }
}

/**
 * Adds content after the built-in buttons of each message that is not streaming.
 *
 * @example
 * <ng-template tsMessageFooter role="assistant" let-message>
 *   <button (click)="share(message)">Share</button>
 * </ng-template>
 */
@Directive({ selector: 'ng-template[tsMessageFooter]' })
export class TsMessageFooterTemplate<
  Chat extends MessageSource = MessageSource,
> extends MessageSlot<Chat> {
  static ngTemplateContextGuard<Chat extends MessageSource>(
    _directive: TsMessageFooterTemplate<Chat>,
    _context: unknown,
  ): _context is MessageContext<MessageOf<Chat>> {
    return true;
  }
}

/** The context of a request's template: `let-request` and `let-respond="respond"`. */
export interface RequestContext<Request = UserRequest> {
  readonly $implicit: Request;
  /** Sends the answer, unless one is being sent, and focuses the composer. */
  readonly respond: (answer: Answer) => void;
}

type RequestOf<Chat extends MessageSource, Name> = '' extends Name
  ? UserRequest
  : Omit<ApprovalRequest, 'input'> & {
      readonly input?: CallOf<MessageOf<Chat>['parts'][number], Name>['input'];
    };

/**
 * Renders the approvals of one tool or, without a name, all requests, instead of `<ts-request>`.
 *
 * @example
 * <ng-template tsRequest="refund" let-request let-respond="respond">
 *   <button (click)="respond({ approved: true })">Refund</button>
 * </ng-template>
 */
@Directive({ selector: 'ng-template[tsRequest]' })
export class TsRequestTemplate<
  Chat extends MessageSource = MessageSource,
  Name extends (ToolName<Chat> & string) | '' = ToolName<Chat> | '',
> {
  readonly toolName = input.required<Name>({ alias: 'tsRequest' });
  /** A store with `types`, which then check the name and type the request's `input`. */
  readonly chat = input<Chat>();
  readonly template = inject<TemplateRef<RequestContext>>(TemplateRef);

  static ngTemplateContextGuard<
    Chat extends MessageSource,
    Name extends (ToolName<Chat> & string) | '',
  >(
    _directive: TsRequestTemplate<Chat, Name>,
    _context: unknown,
  ): _context is RequestContext<RequestOf<Chat, Name>> {
    return true;
  }
}

/** The context of the composer's actions: `let-text`, the unsent text. */
export interface ComposerActionsContext {
  readonly $implicit: string;
}

/**
 * Adds controls to the composer, before Send.
 *
 * @example
 * <ng-template tsComposerActions><app-model-picker /></ng-template>
 */
@Directive({ selector: 'ng-template[tsComposerActions]' })
export class TsComposerActionsTemplate {
  readonly template = inject<TemplateRef<ComposerActionsContext>>(TemplateRef);

  static ngTemplateContextGuard(
    _directive: TsComposerActionsTemplate,
    _context: unknown,
  ): _context is ComposerActionsContext {
    return true;
  }
}
