import type { ErrorCode, ErrorData, Message, MessageStatus, ToolStatus } from 'turnstream';

/** All text that the components display or announce. */
export interface ChatLabels {
  readonly thread: string;
  readonly showEarlier: string;
  readonly jumpToLatest: string;
  readonly working: string;
  /** Shown beside the waiting indicator once a reply is slow. */
  readonly elapsedTime: (seconds: number) => string;
  readonly skipToThread: string;
  readonly skipToComposer: string;
  readonly suggestions: string;
  readonly goodReply: string;
  readonly badReply: string;
  /** The popup's default heading. */
  readonly assistant: string;
  readonly openPopup: (heading: string, hasUnread: boolean) => string;
  readonly closePopup: string;
  readonly author: Readonly<Record<Message['role'], string>>;
  /** Shown under a message. A status without a label shows nothing. */
  readonly messageStatus: Readonly<Partial<Record<MessageStatus, string>>>;
  readonly copy: string;
  readonly copyCode: string;
  readonly copied: string;
  readonly copyFailed: string;
  readonly regenerate: string;
  readonly edit: string;
  readonly cancel: string;
  readonly previousBranch: string;
  readonly nextBranch: string;
  /** `position` counts from 1. */
  readonly branchPosition: (position: number, count: number) => string;
  readonly resendMessage: string;
  readonly removeMessage: string;
  readonly code: string;
  readonly table: string;
  readonly taskDone: string;
  readonly taskOpen: string;
  readonly blockedImage: (description: string) => string;
  readonly footnotes: string;
  readonly footnote: (number: number) => string;
  readonly backToReference: (number: number) => string;
  readonly thinking: string;
  readonly reasoning: string;
  readonly toolStatus: Readonly<Record<ToolStatus, string>>;
  /** Replaces the status of a call whose turn ended while it was running. */
  readonly toolMayHaveRun: string;
  readonly toolInput: string;
  readonly toolOutput: string;
  readonly noOutput: string;
  /** The button under a long value, of which only the start is rendered. */
  readonly showMoreData: (hiddenCharacterCount: number) => string;
  readonly exactArguments: string;
  /** Shown in an approval's editor if some arguments have no control. */
  readonly argumentsNotEditable: (count: number) => string;
  readonly yes: string;
  readonly no: string;
  readonly source: string;
  readonly attachment: string;
  readonly download: (name: string) => string;
  readonly downloadFailed: string;
  /** Shown for a file whose content the storage had no room for. */
  readonly fileNotStored: string;
  readonly fileSize: (bytes: number) => string;
  readonly approval: (toolName: string | undefined) => string;
  readonly question: string;
  /** Announced when a request opens. */
  readonly answerNeeded: (title: string) => string;
  readonly approve: string;
  readonly decline: string;
  readonly answer: string;
  readonly message: string;
  readonly placeholder: string;
  readonly send: string;
  readonly stop: string;
  readonly attach: string;
  readonly dropFiles: string;
  readonly removeFile: (name: string) => string;
  /** `acceptedTypes` are media types, such as `image/*`. */
  readonly fileTypeRefused: (name: string, acceptedTypes: readonly string[]) => string;
  readonly fileTooLarge: (name: string, maxSize: string) => string;
  readonly dismiss: string;
  readonly reconnecting: string;
  readonly unfinished: string;
  readonly retry: string;
  /** Shown after a reply that is truncated, by its `finishReason`. */
  readonly truncated: Readonly<Record<'length' | 'content-filter', string>>;
  readonly continue: string;
  /** The user message that the Continue button sends. */
  readonly continuePrompt: string;
  readonly conversations: string;
  readonly loadingConversations: string;
  readonly noConversations: string;
  readonly showMoreConversations: string;
  /** Shown for a conversation without a title. */
  readonly untitled: string;
  readonly renameConversation: (title: string) => string;
  readonly conversationTitle: string;
  readonly save: string;
  readonly deleteConversation: (title: string) => string;
  readonly confirmDelete: (title: string) => string;
  readonly delete: string;
  /**
   * Returns the text for an error. Translate by `error.code`. The default has end-user text for common
   * codes, such as `network_error`, and otherwise returns `error.message`.
   */
  readonly error: (error: ErrorData) => string;
}

/** End-user text for common errors, whose `message` is written for developers. */
const USER_ERROR_MESSAGES: Readonly<Partial<Record<ErrorCode, string>>> = {
  network_error: 'The server could not be reached. Check your connection.',
  stalled: 'The agent has stopped responding. Try again.',
  busy: 'The agent is still working. Wait for it, or stop it.',
  turn_limit: 'The agent needed too many steps, and was stopped.',
  timeout: 'The agent took too long. Try again.',
  capability_disabled: 'This agent does not support that.',
};

/** The English labels. */
export const DEFAULT_LABELS: ChatLabels = {
  thread: 'Conversation',
  showEarlier: 'Show earlier messages',
  jumpToLatest: 'Jump to the latest message',
  working: 'The agent is working',
  elapsedTime: (seconds) =>
    `Still working… ${seconds < 60 ? '' : `${Math.floor(seconds / 60)} min `}${seconds % 60} s`,
  skipToThread: 'Skip to the conversation',
  skipToComposer: 'Skip to the text box',
  suggestions: 'Suggestions',
  goodReply: 'Good reply',
  badReply: 'Bad reply',
  assistant: 'Assistant',
  openPopup: (heading, hasUnread) => (hasUnread ? `${heading}, new message` : heading),
  closePopup: 'Close',
  author: { user: 'You', assistant: 'Agent', system: 'System' },
  messageStatus: {
    queued: 'Queued',
    stopped: 'Stopped',
    interrupted: 'Interrupted',
    failed: 'Failed',
  },
  copy: 'Copy',
  copyCode: 'Copy code',
  copied: 'Copied',
  copyFailed: 'Could not copy',
  regenerate: 'Regenerate',
  edit: 'Edit',
  cancel: 'Cancel',
  previousBranch: 'Previous version',
  nextBranch: 'Next version',
  branchPosition: (position, count) => `${position} / ${count}`,
  resendMessage: 'Send again',
  removeMessage: 'Remove message',
  code: 'Code',
  table: 'Table',
  taskDone: 'Done',
  taskOpen: 'Not done',
  blockedImage: (description) => (description ? `Image: ${description}` : 'Image'),
  footnotes: 'Footnotes',
  footnote: (number) => `Footnote ${number}`,
  backToReference: (number) => `Back to reference ${number}`,
  thinking: 'Thinking…',
  reasoning: 'Reasoning',
  toolStatus: {
    queued: 'Queued',
    'awaiting-confirmation': 'Needs approval',
    running: 'Running',
    success: 'Done',
    error: 'Failed',
    cancelled: 'Cancelled',
    unknown: 'Called',
  },
  toolMayHaveRun: 'May have run',
  toolInput: 'Input',
  toolOutput: 'Output',
  noOutput: 'None reported',
  showMoreData: (count) => `Show more (${count.toLocaleString('en')} characters left)`,
  exactArguments: 'Exact JSON',
  argumentsNotEditable: (count) =>
    `Too large to edit, and sent unchanged: ${count.toLocaleString('en')} ${count === 1 ? 'argument' : 'arguments'}.`,
  yes: 'Yes',
  no: 'No',
  source: 'Source',
  attachment: 'Attachment',
  download: (name) => `Download ${name}`,
  downloadFailed: 'Could not download',
  fileNotStored: 'Not stored on this device',
  fileSize: (bytes) =>
    bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`,
  approval: (toolName) => (toolName ? `Run ${toolName}?` : 'Go ahead?'),
  question: 'The agent has a question',
  answerNeeded: (title) => `Your answer is needed: ${title}`,
  approve: 'Approve',
  decline: 'Decline',
  answer: 'Answer',
  message: 'Message',
  placeholder: 'Write a message…',
  send: 'Send',
  stop: 'Stop',
  attach: 'Attach files',
  dropFiles: 'Drop files to attach them',
  removeFile: (name) => `Remove ${name}`,
  fileTypeRefused: (name, types) =>
    `${name} was not attached. Accepted types: ${types.map(describeMediaType).join(', ')}.`,
  fileTooLarge: (name, maxSize) => `${name} was not attached. The size limit is ${maxSize}.`,
  dismiss: 'Dismiss',
  reconnecting: 'Connection lost. Reconnecting…',
  unfinished: 'The last reply did not finish.',
  retry: 'Retry',
  truncated: {
    length: 'The reply was cut off at the length limit.',
    'content-filter': 'The reply was cut off by a content filter.',
  },
  continue: 'Continue',
  continuePrompt: 'Continue from where you stopped.',
  conversations: 'Conversations',
  loadingConversations: 'Loading conversations…',
  noConversations: 'No conversations yet',
  showMoreConversations: 'Show more',
  untitled: 'Untitled',
  renameConversation: (title) => `Rename ${title}`,
  conversationTitle: 'Title',
  save: 'Save',
  deleteConversation: (title) => `Delete ${title}`,
  confirmDelete: (title) => `Delete “${title}” from this device?`,
  delete: 'Delete',
  error: ({ code, message }) => USER_ERROR_MESSAGES[code] ?? message,
};

/** Returns "image files" for `image/*`, and "PDF" for `application/pdf`. */
function describeMediaType(mediaType: string): string {
  const [type, subtype = ''] = mediaType.split('/');
  if (subtype === '*') return `${type} files`;
  return /^\w{2,4}$/.test(subtype) ? subtype.toUpperCase() : mediaType;
}
