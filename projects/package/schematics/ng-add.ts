import { chain, type Rule, type Tree } from '@angular-devkit/schematics';
import {
  ExistingBehavior,
  addDependency,
  addRootProvider,
  readWorkspace,
} from '@schematics/angular/utility';

const AGENT_FACTORIES = {
  'ai-sdk': 'aiSdk',
  'ag-ui': 'agUi',
  durable: 'durable',
  runtime: 'runtime',
  ndjson: 'ndjson',
  bridge: 'openAICompatible',
  'openai-responses': 'openAIResponses',
  text: 'textStream',
  langgraph: 'langGraph',
  a2a: 'a2a',
} as const;

interface Options {
  readonly project: string;
  readonly protocol: keyof typeof AGENT_FACTORIES;
  readonly endpoint: string;
}

export function ngAdd({ project, protocol, endpoint }: Options): Rule {
  return async (tree, { logger }) => {
    const majorVersion = getAngularMajorVersion(tree);
    const peerRules = ['@angular/cdk', '@ngrx/signals'].map((name) =>
      addDependency(name, `^${majorVersion}.0.0`, { existing: ExistingBehavior.Skip }),
    );
    const providerRule = addRootProvider(project, ({ code, external }) => {
      const agent = external(AGENT_FACTORIES[protocol], `turnstream/${protocol}`);
      const storage = external('createIndexedDbStorage', 'turnstream');
      return code`${external('provideTurnstream', 'turnstream/angular')}(${agent}({ endpoint: ${toStringLiteral(endpoint)} }), { storage: ${storage}() })`;
    });
    logger.info(
      'Next, add `chat = injectConversation()` and `<ts-chat [chat]="chat" />` to a component. To run without a server, see provideAgentFetch and scriptedAgent.',
    );
    return chain(
      (await hasTurnstreamProvider(tree, project)) ? peerRules : [...peerRules, providerRule],
    );
  };
}

function getAngularMajorVersion(tree: Tree): string {
  const { dependencies } = tree.readJson('package.json') as {
    dependencies?: Record<string, string>;
  };
  return /\d+/.exec(dependencies?.['@angular/core'] ?? '')?.[0] ?? '22';
}

async function hasTurnstreamProvider(tree: Tree, name: string): Promise<boolean> {
  const project = (await readWorkspace(tree)).projects.get(name);
  let isFound = false;
  tree.getDir(project?.sourceRoot ?? 'src').visit((path) => {
    isFound ||= /(?<!\.spec)\.ts$/.test(path) && tree.readText(path).includes('provideTurnstream(');
  });
  return isFound;
}

function toStringLiteral(text: string): string {
  return `'${text.replace(/[\\']/g, '\\$&')}'`;
}
