/** Where a run's teacher comes from, and whether a model can be one. */
import { DISTILLED } from '../learning/distillationStep';
import { changeIn, identityOf } from '../models/identity';
import type { TextModel } from '../models/model';
import { Refusal } from '../trace/refusal';
import type { TeacherSource } from './method';
import { methodOf } from './registry';
import { workflowFor } from './roles';
import type { Course, RunSpec, Settings } from './spec';

/** Whether a recipe that has no teaching of its own takes its credit from a teacher. */
export const isDistilled = ({ settings }: Pick<Course, 'settings'>): boolean =>
  settings['train.method'] === DISTILLED;

/** Undefined for a run that has no teacher. */
export const teacherSource = (course: Course): TeacherSource | undefined =>
  isDistilled(course) ? 'model' : methodOf(course).teaching?.sourceOf(course);

/** The settings under which a run is taught by another model. */
export const settingsWithTeacher = (run: Pick<Course, 'recipe'>): Partial<Settings> =>
  methodOf(run).teaching?.settingsFor('model') ?? { 'train.method': DISTILLED };

/** Those under which it is not. A run that is frozen or supervised stays so. */
export const settingsWithoutTeacher = (course: Course): Partial<Settings> =>
  methodOf(course).teaching?.settingsFor('trained') ?? (isDistilled(course) ? { 'train.method': 'rl' } : {});

/** Whether the teacher is loaded from a folder of its own. */
export const hasOutsideTeacher = (spec: Course): boolean => ['ready', 'model'].includes(teacherSource(spec)!);

/** The last step that trains the run's own teacher, or 0. Only a warm-up comes before those. */
export const lastTeacherStep = (course: Course): number => methodOf(course).teaching?.lastStep(course) ?? 0;

/** Whether the run holds a second set of weights with an optimiser. */
export const hasSecondLearner = (spec: Course): boolean =>
  spec.settings['train.method'] === 'supervised' || lastTeacherStep(spec) > 0;

/** The teacher scores the ids that the student sampled, so each id must be the same token to both. */
export function checkTokenizer(student: TextModel, teacher: TextModel): void {
  const id = student.tokenizer.firstDifference(teacher.tokenizer);
  if (id === undefined && teacher.support >= student.support) return;
  const spelt = ({ tokenizer }: TextModel): string =>
    id! < tokenizer.size ? JSON.stringify(tokenizer.piece(id!)) : 'no token';
  const difference =
    id === undefined
      ? `it has only ${teacher.support} of the student's ${student.support} tokens`
      : `id ${id} is ${spelt(student)} to the student and ${spelt(teacher)} to the teacher`;
  throw new Refusal(
    `${teacher.path} cannot teach ${student.path}, because it has another tokenizer: ${difference}. ` +
      "A teacher scores the student's own token ids, so choose one of the same family.",
  );
}

function checkTaughtRoles(spec: RunSpec, roles: string[]): void {
  const workflow = workflowFor(spec);
  const stray = roles.find((role) => !workflow.trainedRoles.includes(role));
  if (stray !== undefined)
    throw new Refusal(
      `a teacher can teach only a trained role: ${workflow.trainedRoles.join(', ')}. ` +
        (workflow.roles.includes(stray)
          ? `To train the ${stray} too, set train.roles=all.`
          : `There is no "${stray}".`),
    );
  const before = spec.teacher && (spec.teacher.roles ?? []);
  if (before && before.toSorted().join() !== roles.toSorted().join())
    throw new Refusal(
      `this run's teacher teaches ${before.join(', ') || 'the usual roles'}, which cannot change.`,
    );
}

/** The spec with this teacher in it. Refuses one that cannot teach the student, or that is not the run's own. */
export async function taughtBy(
  spec: RunSpec,
  student: TextModel,
  teacher: TextModel,
  name: string,
  roles = spec.teacher?.roles,
): Promise<RunSpec> {
  if (roles) checkTaughtRoles(spec, roles);
  if (teacherSource(spec) === 'ready' && !student.isPocket)
    throw new Refusal(
      `the ready teacher is a Pocket, and has another tokenizer than ${student.path}. Train a teacher, or name a model.`,
    );
  checkTokenizer(student, teacher);
  const change = spec.teacher && (await changeIn(teacher, spec.teacher));
  if (change)
    throw new Refusal(`this run was taught by ${spec.teacher!.name}, and ${teacher.path} has ${change}.`);
  return { ...spec, teacher: { name, ...(await identityOf(teacher)), ...(roles && { roles }) } };
}
