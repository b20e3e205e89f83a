/* The syntax tree. No node holds HTML, and no URL in it has passed the URL policy yet. */
import type { ChunkedList } from './chunked-list';

export type Direction = 'ltr' | 'rtl';

/** Inline Markdown. It is parsed when it is rendered, since definitions may come after it. */
export interface InlineSource {
  readonly source: string;
  readonly direction: Direction;
}

export interface Paragraph extends InlineSource {
  readonly type: 'paragraph';
  /** This is a later chunk of the paragraph before it. */
  readonly isContinuation: boolean;
}

export interface Heading extends InlineSource {
  readonly type: 'heading';
  readonly level: number;
}

export interface Quote {
  readonly type: 'quote';
  readonly direction: Direction;
  readonly blocks: ChunkedList<Block>;
}

export interface ListItem {
  /** `undefined` unless the item is a task. */
  readonly isChecked: boolean | undefined;
  readonly blocks: ChunkedList<Block>;
}

export interface List {
  readonly type: 'list';
  readonly direction: Direction;
  /** `undefined` for bullets. */
  readonly start: number | undefined;
  readonly items: ChunkedList<ListItem>;
}

export type Alignment = 'left' | 'center' | 'right' | undefined;

export type Row = readonly InlineSource[];

export interface Table {
  readonly type: 'table';
  readonly direction: Direction;
  readonly alignments: readonly Alignment[];
  readonly header: Row;
  readonly rows: ChunkedList<Row>;
}

export interface Code {
  readonly type: 'code';
  readonly language: string;
  readonly lines: ChunkedList<string>;
  /** More lines may follow. */
  readonly isStreaming: boolean;
}

export type Block = Paragraph | Heading | Quote | List | Table | Code | { readonly type: 'rule' };

export interface Footnote {
  readonly label: string;
  readonly blocks: ChunkedList<Block>;
}

export interface LinkDefinition {
  /** Normalized, so that it compares without regard to case and whitespace. */
  readonly label: string;
  readonly href: string;
  readonly title: string;
}

export interface SyntaxTree {
  readonly blocks: ChunkedList<Block>;
  readonly footnotes: ChunkedList<Footnote>;
  readonly linkDefinitions: ChunkedList<LinkDefinition>;
}

export interface Formula {
  readonly type: 'formula';
  readonly tex: string;
  readonly isDisplay: boolean;
  /** The TeX with its delimiters. */
  readonly source: string;
}

export type Inline =
  | { readonly type: 'text' | 'code'; readonly text: string }
  | { readonly type: 'strong' | 'em' | 'del'; readonly children: readonly Inline[] }
  | {
      readonly type: 'link';
      readonly url: string;
      readonly title: string | undefined;
      readonly children: readonly Inline[];
    }
  | {
      readonly type: 'image';
      readonly url: string;
      readonly title: string | undefined;
      readonly alt: string;
    }
  | { readonly type: 'break' }
  | { readonly type: 'footnote-reference'; readonly label: string }
  /** `[1]` or `[1, 2]`. `text` is what is between the brackets. */
  | { readonly type: 'citation'; readonly text: string }
  | Formula;
