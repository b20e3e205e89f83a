export { TsAttachment } from './attachment/attachment';
export { TsChat } from './chat/chat';
export { TsComposer } from './composer/composer';
export { provideChatUi } from './config/chat-ui';
export type { ChatUiOptions, CodeSpan, Highlighter } from './config/chat-ui';
export { DEFAULT_LABELS, type ChatLabels } from './config/labels';
export { TsConversationList } from './conversation-list/conversation-list';
export { TsFeedback, type Rating } from './feedback/feedback';
export { TsMarkdown } from './markdown/markdown';
export { TsMessage } from './message/message';
export { TsNotice } from './notice/notice';
export { TsChatPopup } from './popup/chat-popup';
export { TsReasoning } from './reasoning/reasoning';
export { TsRequest } from './request/request';
export { TsSuggestions, type Suggestion } from './suggestions/suggestions';
export {
  TsComposerActionsTemplate,
  TsMessageFooterTemplate,
  TsMessageHeaderTemplate,
  TsRequestTemplate,
} from './templates/slots';
export type { ComposerActionsContext, MessageContext, RequestContext } from './templates/slots';
export { TsCodeBlockTemplate, TsPartTemplate, TsToolTemplate } from './templates/templates';
export type { CodeBlockContext, PartContext } from './templates/templates';
export { TsThread } from './thread/thread';
export { TsToolCard } from './tool-card/tool-card';

// Angular requires a host directive to be exported. It is not public API.
export { TemplateScope as ɵTemplateScope } from './templates/template-scope';
