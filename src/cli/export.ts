/** The command `export`. */
import { mkdir, stat } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import { withEngine } from '../export/fromEngine';
import { gapsIn } from '../export/gaps';
import {
  exportedFiles,
  exportParts,
  holdingsOf,
  partNames,
  whyLacking,
  type PartName,
} from '../export/parts';
import type { Model } from '../models/model';
import { withBits } from '../models/names';
import { heldFile, kindOf, onFile, realPathOf } from '../node/files';
import { locateModel, movedTo } from '../node/locate';
import { lock } from '../node/lock';
import { openRunFile } from '../run/runFile';
import { Refusal } from '../trace/refusal';
import { sizeInWords } from '../trace/units';
import { clientFrom } from './engineOptions';
import { LIST, writeExport } from './exportFolder';

export interface ExportOptions {
  to: string;
  only?: string;
  model?: string;
  engine?: string;
  force?: boolean;
  json?: boolean;
}

function partsIn(list: string): PartName[] {
  const names = [...new Set(list.split(',').map((name) => name.trim()))] as PartName[];
  const stray = names.find((name) => !partNames().includes(name));
  if (stray !== undefined)
    throw new Refusal(`--only takes some of ${partNames().join(', ')}, and not "${stray}".`);
  return names;
}

async function openBase(name: string): Promise<Model> {
  try {
    return (await locateModel(name)).model;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new Refusal(
      `${error.message} Name the base model with --model, or use --only for the parts that need none.`,
    );
  }
}

/** The run could never be opened again, since it needs its base as it was. */
async function checkSparesBase(to: string, base: string): Promise<void> {
  const inside = relative(await realPathOf(to), await realPathOf(base)).replaceAll(sep, '/');
  if ((await kindOf(base)) && /^(trl\/)?model(-frozen-roles)?(\/|$)/.test(inside))
    throw new Refusal(
      `${base}: it is this run's base model, which an export to ${to} would replace. Choose another folder.`,
    );
}

export async function exportRun(
  path: string,
  { to, only, model, engine, force, json }: ExportOptions,
): Promise<void> {
  if (!to) throw new Refusal('--to needs a folder.');
  const asked = only === undefined ? undefined : partsIn(only);
  const stored = await openRunFile(await heldFile(path));
  if (engine !== undefined && !stored.spec.engine)
    throw new Refusal(`${path}: its weights are in the file, so it needs no --engine.`);
  const saved = engine === undefined ? stored : withEngine(stored, clientFrom({ engine }));
  const lacking = (name: PartName): string | undefined => whyLacking(name, holdingsOf(saved));
  const parts = asked ?? partNames().filter((name) => !lacking(name));
  const base = movedTo(model, saved.model.name);
  if (!asked || asked.some((name) => 'needsModel' in exportParts()[name]))
    await checkSparesBase(to, withBits(base, undefined));
  const files = await exportedFiles(saved, parts, () => openBase(base));

  await onFile(to, () => mkdir(to, { recursive: true }));
  const release = await lock(join(to, LIST), to);
  const notes = await writeExport(to, saved, files, { force, isPartial: !!asked }).finally(release);
  for (const { name } of files) {
    const target = join(to, name);
    const { size: bytes } = await stat(target);
    console.log(
      json
        ? JSON.stringify({ event: 'file', path: target, bytes })
        : `${sizeInWords(bytes).padStart(8)}  ${target}`,
    );
  }
  for (const note of [...notes, ...gapsIn(saved, parts)]) console.error(note);
  if (asked) return;
  // Only a lost trace is news to a program. Any other part is lacking by the run's design.
  if (json && saved.curves.steps.length > 0 && lacking('trajectories'))
    console.error(`No trajectories: ${lacking('trajectories')}.`);
  if (!json) for (const name of partNames().filter(lacking)) console.log(`No ${name}: ${lacking(name)}.`);
}
