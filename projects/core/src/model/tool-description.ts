/** The declaration of a client-side tool that is sent to the agent. */
export interface ToolDescription {
  readonly name: string;
  readonly title?: string;
  readonly description: string;
  /** A JSON Schema. */
  readonly inputSchema: Readonly<Record<string, unknown>>;
  /** The tool has no side effects, so it can run without confirmation. */
  readonly readOnly: boolean;
}
