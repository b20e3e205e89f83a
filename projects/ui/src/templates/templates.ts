import { Directive, TemplateRef, inject, input } from '@angular/core';
import type { Message, Part } from 'turnstream';

/** The context of a custom template: `let-part`, and `let-message="message"`. */
export interface PartContext<P = Part, MessageType = Message> {
  readonly $implicit: P;
  readonly message: MessageType;
}

/** The member of a store that has its message type. */
export interface MessageSource {
  readonly messages: () => readonly Message[];
}

/** Angular infers `any` for the type of an input that is not bound. */
export type MessageOf<Chat extends MessageSource> = 0 extends 1 & Chat
  ? Message
  : ReturnType<Chat['messages']>[number];
type PartOf<Chat extends MessageSource, Type> = MessageOf<Chat>['parts'][number] & {
  readonly type: Type;
};
export type ToolName<Chat extends MessageSource> = Extract<
  MessageOf<Chat>['parts'][number],
  { type: 'tool' }
>['name'];
export type CallOf<Call, Name> = Call extends { readonly type: 'tool'; readonly name: infer Known }
  ? Name extends Known
    ? Call
    : never
  : never;

/**
 * Renders the calls of one tool, instead of the tool card. The context has the call and `message`.
 *
 * @example
 * <ts-chat [chat]="chat">
 *   <ng-template tsTool="weather" let-call><app-weather [call]="call" /></ng-template>
 * </ts-chat>
 */
@Directive({ selector: 'ng-template[tsTool]' })
export class TsToolTemplate<
  Chat extends MessageSource = MessageSource,
  Name extends ToolName<Chat> & string = ToolName<Chat>,
> {
  readonly name = input.required<Name>({ alias: 'tsTool' });
  /** A store with `types`, which then check the name and type the call. */
  readonly chat = input<Chat>();
  readonly template = inject<TemplateRef<PartContext>>(TemplateRef);

  static ngTemplateContextGuard<Chat extends MessageSource, Name extends ToolName<Chat> & string>(
    _directive: TsToolTemplate<Chat, Name>,
    _context: unknown,
  ): _context is PartContext<CallOf<MessageOf<Chat>['parts'][number], Name>, MessageOf<Chat>> {
    return true;
  }
}

/**
 * Renders every part of one type. A `data` part is rendered only by such a template.
 *
 * @example
 * <ng-template tsPart="data" let-part>{{ part.name }}</ng-template>
 */
@Directive({ selector: 'ng-template[tsPart]' })
export class TsPartTemplate<
  Type extends Part['type'] = Part['type'],
  Chat extends MessageSource = MessageSource,
> {
  readonly type = input.required<Type>({ alias: 'tsPart' });
  /** Limits the template to the messages of one role. */
  readonly role = input<Message['role']>();
  /** A store with `types`, which then type the part and its message. */
  readonly chat = input<Chat>();
  readonly template = inject<TemplateRef<PartContext>>(TemplateRef);

  static ngTemplateContextGuard<Type extends Part['type'], Chat extends MessageSource>(
    _directive: TsPartTemplate<Type, Chat>,
    _context: unknown,
  ): _context is PartContext<PartOf<Chat, Type>, MessageOf<Chat>> {
    return true;
  }
}

/** The context of a code block's template: `let-code` and `let-streaming="streaming"`. */
export interface CodeBlockContext {
  readonly $implicit: string;
  /** The closing fence has not arrived yet. */
  readonly streaming: boolean;
}

/**
 * Renders the fenced code blocks of one language, instead of the default code block.
 *
 * @example
 * <ng-template tsCodeBlock="mermaid" let-code><app-diagram [source]="code" /></ng-template>
 */
@Directive({ selector: 'ng-template[tsCodeBlock]' })
export class TsCodeBlockTemplate {
  readonly language = input.required<string>({ alias: 'tsCodeBlock' });
  readonly template = inject<TemplateRef<CodeBlockContext>>(TemplateRef);

  static ngTemplateContextGuard(
    _directive: TsCodeBlockTemplate,
    _context: unknown,
  ): _context is CodeBlockContext {
    return true;
  }
}
