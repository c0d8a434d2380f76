import { basename, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Problem } from '../run/own/problem';
import { checkedPlugin } from '../run/plugins/adapters';
import { messageOf, Refusal } from '../trace/refusal';
import { kindOf } from './files';

const HINTS: [RegExp, string][] = [
  [
    /Unknown file extension "\.[mc]?ts"/,
    ' This version of Node cannot load TypeScript, so compile it first.',
  ],
  [/Unexpected token 'export'|outside a module/, ' Name it .mjs, so that Node reads it as a module.'],
];

/** It runs with the user's own rights, as any script of theirs would. So only a flag can name one, and never a file. */
export async function loadPlugin(path: string): Promise<NonNullable<Problem['plugin']>> {
  if ((await kindOf(path)) !== 'file') throw new Refusal(`${path}: there is no such file.`);
  const module = await import(/* @vite-ignore */ pathToFileURL(resolve(path)).href).catch(
    (error: unknown) => {
      const message = messageOf(error).replace(/\s+/g, ' ');
      throw new Refusal(
        `${path}: it did not load: ${message}.${HINTS.find(([sign]) => sign.test(message))?.[1] ?? ''}`,
      );
    },
  );
  const loaded = checkedPlugin(path, module.default);
  const parts = Object.entries(loaded).flatMap(([part, value]) => (value ? part : []));
  // The recipes that suit a run are known from its parts alone.
  if (loaded.world?.tools) parts.push('world.tools');
  return { name: basename(path), parts: parts.sort(), loaded };
}
