import { splitWords, type Script, type Step } from 'turnstream/testing';
import type { Task } from '../../src/app/bridge/task-store.ts';

const MUTATION_TOOLS: readonly [RegExp, string][] = [
  [/\b(complete|finish|tick|done)\b/i, 'complete_task'],
  [/\b(delete|remove)\b/i, 'delete_task'],
];

const HELP_TEXT =
  'I am a scripted model. Ask me to **add**, **complete** or **delete** a task, and I will use the tools of this page.';

/** Mocks the bridge page's model: it lists the tasks, then calls at most one mutating tool. */
export const tasksScript: Script = ({ text, results }) => {
  const toolResults = results.filter((result) => result.type === 'call');
  const mutationResult = toolResults.find(({ name }) => name !== 'list_tasks');
  if (mutationResult) {
    return splitWords(
      parseToolOutput(mutationResult.output)
        ? 'Done. The list is up to date.'
        : 'I changed nothing.',
    );
  }

  const title = /^(?:please )?add (?:a task:? )?(.+)/i.exec(text)?.[1];
  if (title) return [createToolCall('add_task', { title })];

  if (!toolResults[0]) return [createToolCall('list_tasks', {})];
  const listOutput = parseToolOutput(toolResults[0].output);
  if (!Array.isArray(listOutput)) return splitWords('I could not read the list.');
  const tasks = listOutput as Task[];

  const [, toolName] = MUTATION_TOOLS.find(([pattern]) => pattern.test(text)) ?? [];
  if (!toolName) return splitWords(`${formatOpenTasks(tasks)}\n\n${HELP_TEXT}`);
  const task = tasks.find((candidate) => isTaskMentioned(text, candidate));
  return task
    ? [...splitWords(`That is “${task.title}”.`), createToolCall(toolName, { id: task.id })]
    : splitWords('Which task? Name a word from its title.');
};

function createToolCall(name: string, input: object): Step {
  return { type: 'call', name, input };
}

/** Returns the task or task list in `output`. Any other output is the reason that a call did not run. */
function parseToolOutput(output: string): object | undefined {
  try {
    const value = JSON.parse(output) as object;
    return Array.isArray(value) || 'title' in value ? value : undefined;
  } catch {
    return undefined;
  }
}

function isTaskMentioned(text: string, { title }: Task): boolean {
  const keywords = title.toLowerCase().match(/[\p{L}\p{N}]{4,}/gu) ?? [title.toLowerCase()];
  return keywords.some((keyword) => text.toLowerCase().includes(keyword));
}

function formatOpenTasks(tasks: readonly Task[]): string {
  const openTaskLines = tasks.filter(({ done }) => !done).map(({ title }) => `- ${title}`);
  return openTaskLines.length
    ? `Still open:\n\n${openTaskLines.join('\n')}`
    : 'Nothing is left to do.';
}
