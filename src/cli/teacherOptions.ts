/** `--teacher` and `--teacher-roles`. */
import { methodOf } from '../run/registry';
import type { RecipeName, RunSpec } from '../run/spec';
import { settingsWithTeacher, teacherSource } from '../run/teacher';
import { Refusal } from '../trace/refusal';
import type { Asked } from './methodCommands';

export interface TeacherOptions {
  teacher?: string;
  teacherRoles?: string;
}

export const taughtRolesFrom = ({ teacherRoles }: TeacherOptions): string[] | undefined =>
  teacherRoles?.split(',').map((role) => role.trim());

export function askedOfTeacher({ teacher, teacherRoles }: TeacherOptions, recipe: RecipeName): Asked {
  const { learnsFrom } = methodOf({ recipe });
  if (teacher !== undefined && learnsFrom)
    throw new Refusal(
      `${recipe} ${learnsFrom === 'words' ? 'trains no weights' : 'takes its credit from a critic'}, so it has no use for --teacher.`,
    );
  const settings = settingsWithTeacher({ recipe });
  const needs = Object.entries(settings).map((pair) => pair.join('='));
  function check(spec: RunSpec): void {
    const isWanted = teacherSource(spec) === 'model';
    if (teacher !== undefined && !isWanted) throw new Refusal(`--teacher needs ${needs.join(' and ')}.`);
    if (teacher !== undefined || spec.teacher) return;
    const lacking = (asker: string): Refusal =>
      new Refusal(`${asker} needs --teacher, with a folder or a Hub name.`);
    if (isWanted) throw lacking(needs[0]);
    if (teacherRoles !== undefined) throw lacking('--teacher-roles');
  }
  return { settings: teacher === undefined ? {} : settings, check };
}
