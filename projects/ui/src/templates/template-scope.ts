import { Directive, contentChildren, inject, type TemplateRef } from '@angular/core';
import type { Message, Part, UserRequest } from 'turnstream';
import {
  TsComposerActionsTemplate,
  TsMessageFooterTemplate,
  TsMessageHeaderTemplate,
  TsRequestTemplate,
  type ComposerActionsContext,
  type MessageContext,
  type RequestContext,
} from './slots';
import {
  TsCodeBlockTemplate,
  TsPartTemplate,
  TsToolTemplate,
  type CodeBlockContext,
  type PartContext,
} from './templates';

type Role = Message['role'];

/** Collects the templates in a component's content. The innermost scope takes precedence. */
@Directive()
export class TemplateScope {
  readonly #parentScope: TemplateScope | null = inject(TemplateScope, {
    optional: true,
    skipSelf: true,
  });
  protected readonly toolTemplates = contentChildren<TsToolTemplate>(TsToolTemplate);
  protected readonly partTemplates = contentChildren<TsPartTemplate>(TsPartTemplate);
  protected readonly codeBlockTemplates = contentChildren(TsCodeBlockTemplate);
  protected readonly headerTemplates =
    contentChildren<TsMessageHeaderTemplate>(TsMessageHeaderTemplate);
  protected readonly footerTemplates =
    contentChildren<TsMessageFooterTemplate>(TsMessageFooterTemplate);
  protected readonly requestTemplates = contentChildren<TsRequestTemplate>(TsRequestTemplate);
  protected readonly actionsTemplates = contentChildren(TsComposerActionsTemplate);

  findPartTemplate(part: Part, role: Role): TemplateRef<PartContext> | undefined {
    const localMatch =
      this.toolTemplates().find(({ name }) => part.type === 'tool' && name() === part.name) ??
      findByRole(
        this.partTemplates().filter(({ type }) => type() === part.type),
        role,
      );
    return localMatch?.template ?? this.#parentScope?.findPartTemplate(part, role);
  }

  findHeaderTemplate(role: Role): TemplateRef<MessageContext> | undefined {
    return (
      findByRole(this.headerTemplates(), role)?.template ??
      this.#parentScope?.findHeaderTemplate(role)
    );
  }

  findFooterTemplate(role: Role): TemplateRef<MessageContext> | undefined {
    return (
      findByRole(this.footerTemplates(), role)?.template ??
      this.#parentScope?.findFooterTemplate(role)
    );
  }

  findRequestTemplate(request: UserRequest): TemplateRef<RequestContext> | undefined {
    const templates = this.requestTemplates();
    const localMatch =
      templates.find(
        ({ toolName }) => request.kind === 'approval' && toolName() === request.toolName,
      ) ?? templates.find(({ toolName }) => !toolName());
    return localMatch?.template ?? this.#parentScope?.findRequestTemplate(request);
  }

  findActionsTemplate(): TemplateRef<ComposerActionsContext> | undefined {
    return this.actionsTemplates()[0]?.template ?? this.#parentScope?.findActionsTemplate();
  }

  findCodeBlockTemplate(language: string): TemplateRef<CodeBlockContext> | undefined {
    const localMatch = this.codeBlockTemplates().find(
      (directive) => directive.language().toLowerCase() === language.toLowerCase(),
    );
    return localMatch?.template ?? this.#parentScope?.findCodeBlockTemplate(language);
  }
}

/** A template for `role` takes precedence over one for all roles. */
function findByRole<Slot extends { readonly role: () => Role | undefined }>(
  slots: readonly Slot[],
  role: Role,
): Slot | undefined {
  return slots.find((slot) => slot.role() === role) ?? slots.find((slot) => !slot.role());
}
