import type { ReactNode } from 'react';
import { CHECKING, ModelSources } from './ModelSources';
import { chooseTeacher } from '../state/controller';
import { folderOf } from '../state/modelStore';
import { useRun } from '../state/runStore';
import { FileButton } from '../ui/FileButton';
import { useAction } from '../ui/useAction';
import type { FolderFiles } from '../worker/source';
import { methodOf } from '../../run/registry';
import { teacherSource } from '../../run/teacher';

const NONE = { name: 'No teacher', about: 'The run learns from its rewards.' };
const OWN = { name: 'The run’s own', about: 'Trained in stage one, from the same base as the student.' };

export function TeacherPicker({ onChosen }: { onChosen(): void }): ReactNode {
  const source = useRun(teacherSource);
  const trainsItsOwn = useRun((run) => !!methodOf(run).teaching);
  const isPocket = useRun(({ model }) => !model);
  const chosen = useRun(({ teacherModel, status }) => (status === 'failed' ? undefined : teacherModel?.name));
  // No row stands for a ready teacher, an untrained one or one that is missing.
  const current = source === 'trained' ? undefined : (source === 'model' && chosen) || source;

  const action = useAction();
  const choose = (model?: FolderFiles): Promise<void> => chooseTeacher(model).then(onChosen);

  return (
    <>
      <p className="note">
        {isPocket
          ? 'A teacher needs the student’s tokenizer, so Pocket can learn only from the folder of a trained Pocket. '
          : 'A teacher needs the student’s tokenizer, as a larger model of the same family has. '}
        {trainsItsOwn
          ? 'The run then starts at stage two.'
          : 'It scores each token that the trained roles write, and they learn from that in place of rewards.'}
      </p>
      <ModelSources
        builtIn={trainsItsOwn ? OWN : NONE}
        current={current}
        onChoose={choose}
        action={action}
        hidesDownloads={isPocket}
      />
      <div className="form-row">
        <FileButton isFolder onPick={(files) => action.attempt(CHECKING, () => choose(folderOf(files)))}>
          Teacher from a folder…
        </FileButton>
      </div>
    </>
  );
}
