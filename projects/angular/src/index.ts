export type * from './conversation-store';
