import { Eye } from 'lucide-react';
import { lazy, Suspense, type ReactNode } from 'react';
import type { Scene } from '../../lessons/lesson';
import { useMeasured } from '../state/labStore';
import { useRun } from '../state/runStore';
import { useView } from '../state/viewStore';
import { Experiment, PlayButton } from './Experiment';
import { canRead, goToPart, isRunOf, partAt, useLesson, type LessonPlace } from './lessonStore';
import { Paragraph } from './Paragraph';
import { Spotlight } from './Spotlight';
import { reveal, targetOf } from './targets';

const NoFormula = (): ReactNode => (
  <p className="note">The formula did not load. Reload the page to try again.</p>
);
const TypesetFormula = lazy(() => import('./TypesetFormula').catch(() => ({ default: NoFormula })));

function useScene({ lesson }: LessonPlace): Scene | undefined {
  const run = useRun();
  const [trace, group] = [useView((view) => view.trace), useView((view) => view.group)];
  const selected = useView((view) => view.selected);
  const effects = useMeasured()?.effects;
  const seen = useLesson((state) => state.unbroken);
  const unbroken = seen?.lesson === lesson && seen.seed === run.settings.seed ? seen.end : undefined;
  return trace && { ...run, trace, group, ...selected, effects, unbroken };
}

/** A part's words, once its run is on screen and has got far enough. */
export function PartText({ place }: { place: LessonPlace }): ReactNode {
  const part = partAt(place);
  const { isOpening, failure } = useLesson();
  const run = useRun();
  const scene = useScene(place);
  const reopen = (label: string): ReactNode => <button onClick={() => void goToPart(place)}>{label}</button>;

  if (failure)
    return (
      <>
        <p className="callout error" role="alert">
          This part did not open: {failure}
        </p>
        {reopen('Try again')}
      </>
    );
  if (run.error && !isOpening) return <p>This part waits for its run.</p>;
  const isOwnRun = isRunOf(run, place.lesson, part.isBroken);
  if (!isOwnRun && !isOpening && run.status !== 'loading')
    return (
      <>
        <p>The run on screen is not the one that this part is about.</p>
        {reopen('Open this part’s run')}
      </>
    );
  if (!isOwnRun || !scene || !run.evaluations.length) return <p className="note">Opening the run…</p>;
  if (!canRead(run, part))
    return (
      <>
        <p>This part is about the finished run.</p>
        <PlayButton />
      </>
    );

  const { look, experiment } = part;
  const formula = part.formula?.(scene);
  return (
    <>
      <div className="words" data-testid="words">
        {part.says(scene).map((words, index) => (
          <Paragraph key={index}>{words}</Paragraph>
        ))}
      </div>
      {formula && (
        <Suspense>
          <TypesetFormula formula={formula} />
        </Suspense>
      )}
      {part.formula && !formula && (
        <p className="note">The formula does not apply to what is selected. Choose another tile or step.</p>
      )}
      {experiment && <Experiment experiment={experiment} part={place.part} scene={scene} />}
      {look && (
        <>
          <button className="look" onClick={() => reveal(look)}>
            <Eye size={14} /> Look at {targetOf(look).name}
          </button>
          <Spotlight key={place.part} target={look} />
        </>
      )}
    </>
  );
}
