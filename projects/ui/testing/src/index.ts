export { TsChatHarness } from './chat-harness';
export { TsChatPopupHarness } from './chat-popup-harness';
export { TsComposerHarness } from './composer-harness';
export { TsMessageHarness, type MessageHarnessFilters } from './message-harness';
export { TsNoticeHarness } from './notice-harness';
export { TsRequestHarness } from './request-harness';
export { TsToolCardHarness } from './tool-card-harness';
