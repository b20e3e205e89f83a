import { Converter, ReflectionKind } from 'typedoc';

/** Names each module by its import path: `core/src/protocols/ai-sdk` is `turnstream/ai-sdk`. */
function renameModules({ converter }) {
  converter.on(Converter.EVENT_RESOLVE_BEGIN, ({ project }) => {
    for (const entry of project.getChildrenByKind(ReflectionKind.Module)) {
      const segments = entry.name.split('/').filter((name) => !/^(core|src|protocols)$/.test(name));
      entry.name = ['turnstream', ...segments].join('/');
    }
  });
}

export default {
  entryPoints: [
    '../core/src/index.ts',
    '../core/src/{protocols/*,testing}/index.ts',
    '../{angular,ui,ui/testing}/src/index.ts',
  ],
  tsconfig: '../../tsconfig.json',
  out: '../../.cache/reference',
  plugin: [renameModules],
  readme: 'none',
  excludeExternals: true,
  excludeProtected: true,
  // Source links need a hosted repository.
  disableSources: true,
  // `npm run types` checks types.
  skipErrorChecking: true,
  // Signatures may name helper types that are not public.
  validation: { notExported: false },
  treatValidationWarningsAsErrors: true,
};
