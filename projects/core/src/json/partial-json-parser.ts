import { JsonBuilder } from './json-builder';
import { formatJsonPath } from './json-path';
import { TokenParser, TokenType, Tokenizer } from './streamparser';

type Token = Parameters<Tokenizer['onToken']>[0];

/** Text that is, or may become, the opening line of a code fence. */
const FENCE_PREFIX_PATTERN = /^([`~]+\w{0,20})?$/;
const OPENING_FENCE_PATTERN = /^(`{3,}|~{3,})\w{0,20}/;

/**
 * Parses JSON incrementally, reading each character once. It skips an opening code fence, and
 * ignores everything after the first syntax error.
 */
export class PartialJsonParser {
  hasSyntaxError = false;
  /** Whether the top-level value has ended. */
  isComplete = false;
  readonly #builder = new JsonBuilder();
  readonly #tokenizer = new Tokenizer({ emitPartialTokens: true });
  readonly #grammar = new TokenParser();
  /** The text so far, until it is known where the JSON starts. */
  #prefix: string | undefined = '';

  constructor() {
    this.#grammar.onValue = ({ stack }) => (this.isComplete = !stack.length);
    this.#tokenizer.onToken = (token) => this.#applyToken(token);
  }

  /** The JSONPath of the value being read, or of the syntax error. */
  get path(): string {
    return formatJsonPath(this.#builder.path);
  }

  /** Returns the immutable value so far, or `undefined` before it starts. */
  takeSnapshot(): unknown {
    return this.#builder.takeSnapshot();
  }

  write(delta: string): void {
    if (this.hasSyntaxError) return;
    try {
      this.#tokenizer.write(this.#skipOpeningFence(delta));
    } catch {
      this.hasSyntaxError = true;
    }
  }

  #skipOpeningFence(delta: string): string {
    if (this.#prefix === undefined) return delta;
    const text = (this.#prefix + delta).trimStart();
    this.#prefix = FENCE_PREFIX_PATTERN.test(text) ? text : undefined;
    return this.#prefix === undefined ? text.replace(OPENING_FENCE_PATTERN, '') : '';
  }

  #applyToken(token: Token): void {
    const builder = this.#builder;
    // The `1` of `100` would be a wrong value, whereas a string's prefix is only incomplete.
    if (token.partial && (token.token !== TokenType.STRING || builder.expectsKey)) return;
    // Throws for a token that is invalid at this position.
    this.#grammar.write(token);
    switch (token.token) {
      case TokenType.LEFT_BRACE:
        return builder.openContainer({});
      case TokenType.LEFT_BRACKET:
        return builder.openContainer([]);
      case TokenType.RIGHT_BRACE:
      case TokenType.RIGHT_BRACKET:
        return builder.closeContainer();
      case TokenType.COMMA:
        return builder.startNextMember();
      case TokenType.COLON:
        return;
      default:
        if (builder.expectsKey) builder.setKey(String(token.value));
        else builder.setValue(token.value);
    }
  }
}

/** Removes a code fence around `text`. The closing fence may be missing. */
export function removeCodeFence(text: string): string {
  const trimmedText = text.trim();
  const [openingFence, marker] = OPENING_FENCE_PATTERN.exec(trimmedText) ?? [];
  if (!openingFence || !marker) return trimmedText;
  let end = trimmedText.length;
  while (trimmedText[end - 1] === marker[0]) end--;
  return trimmedText.slice(openingFence.length, end);
}
