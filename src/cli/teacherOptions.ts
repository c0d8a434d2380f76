/** `--teacher` and `--teacher-roles`. */
import { methodOf } from '../run/registry';
import type { RecipeName, RunSpec } from '../run/spec';
import { settingsForTeacher, teacherSource } from '../run/teacher';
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
  const settings = settingsForTeacher({ recipe }, true);
  const needs = Object.entries(settings).map((pair) => pair.join('='));
  function check(spec: RunSpec): void {
    const isWanted = teacherSource(spec) === 'model';
    if (teacher !== undefined && !isWanted) throw new Refusal(`--teacher needs ${needs.join(' and ')}.`);
    const asker = isWanted ? needs[0] : teacherRoles !== undefined && '--teacher-roles';
    if (asker && teacher === undefined && !spec.teacher)
      throw new Refusal(`${asker} needs --teacher, with a folder or a Hub name.`);
  }
  return { settings: teacher === undefined ? {} : settings, check };
}
