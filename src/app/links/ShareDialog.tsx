import { Presentation } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { snippetFor } from '../embed/snippet';
import { FigureList } from '../figures/FigureList';
import { useRun } from '../state/runStore';
import { closeDialog, PANEL_NAMES, useView, type PanelName } from '../state/viewStore';
import { usePanelTitles } from '../training/panels';
import { Dialog } from '../ui/Dialog';
import { CopyField } from './CopyField';
import { addressOf, currentLink } from './current';
import { lastStepOf, type Link } from './link';
import { leftOutOf } from './linkedRun';

const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;

function promiseOf({ run, selection }: Link): string {
  if (!run) return 'It opens this view of the recording, with no training.';
  const last = lastStepOf(run, selection);
  const download = run.model ? ` It asks before it downloads ${run.model}.` : '';
  const training = last
    ? `trains this run again to step ${last}, and opens this view`
    : 'opens this run at its start';
  return `It ${training}. On the same device the run is the same, and on another it may drift.${download}`;
}

function LinkPart({ link, leftOut }: { link: Link; leftOut: string[] }): ReactNode {
  return (
    <section>
      <h3>Link</h3>
      {leftOut.length ? (
        <p className="callout advice" data-testid="left-out">
          <b>This link gives another run than yours.</b> It leaves out {leftOut.join('; ')}. To pass on the
          run itself, download its file under Runs.
        </p>
      ) : (
        <p>{promiseOf(link)}</p>
      )}
      <CopyField label="Link to this view" action="Copy link" text={addressOf(link)} rows={3} />
      <p className="note">
        A link never holds weights, keys, server addresses, your tasks or your code.
        {LOOPBACK.test(location.hostname) && ' This one names your own computer, so it opens only there.'}
      </p>
    </section>
  );
}

function EmbedPart({ link }: { link: Link }): ReactNode {
  const titles = usePanelTitles();
  const offered = PANEL_NAMES.filter((name) => name !== 'lesson' || link.lesson);
  const [chosen, setChosen] = useState<PanelName[]>(
    // A lesson's words may point at any panel.
    link.lesson ? offered : ['curves', 'group', 'timeline'],
  );
  const embedded = offered.filter((name) => chosen.includes(name));
  const address = addressOf({ ...link, page: undefined, embedded });
  return (
    <section>
      <h3>Embed</h3>
      <fieldset>
        <legend>The panels to show in a page of your own. Nothing is saved there.</legend>
        {offered.map((name) => (
          <label key={name}>
            <input
              type="checkbox"
              checked={embedded.includes(name)}
              disabled={embedded.length === 1 && embedded[0] === name}
              onChange={({ target }) =>
                setChosen(target.checked ? [...chosen, name] : chosen.filter((each) => each !== name))
              }
            />
            {titles[name]}
          </label>
        ))}
      </fieldset>
      <CopyField label="HTML to embed" action="Copy HTML" text={snippetFor(address, embedded)} rows={4} />
    </section>
  );
}

export function ShareDialog(): ReactNode {
  // As they were when it opened, since a run under way would change the link between reading and copying.
  const [link] = useState(currentLink);
  const [leftOut] = useState(() => (link.run ? leftOutOf(useRun.getState()) : []));
  return (
    <Dialog title="Share" className="share-dialog" onClose={closeDialog}>
      <LinkPart link={link} leftOut={leftOut} />
      <section className="to-presenter">
        <h3>Present</h3>
        <p>Large type for a projector, worked from the keyboard or a clicker.</p>
        <button onClick={() => useView.setState({ isPresenting: true, dialog: undefined })}>
          <Presentation size={15} />
          Presenter mode
        </button>
      </section>
      <section>
        <h3>Pictures and data</h3>
        <FigureList />
      </section>
      <EmbedPart link={link} />
    </Dialog>
  );
}
