import { PanelsTopLeft, Square } from 'lucide-react';
import type { ReactNode } from 'react';
import { chooseFirstView, useIsFirstView, useSuitsFirstView } from '../start/firstView';
import { useView } from '../state/viewStore';
import { usePages } from './pages';

export function PageBar(): ReactNode {
  const { pages, page } = usePages();
  const [isFirstView, suits] = [useIsFirstView(), useSuitsFirstView()];
  return (
    <div className="page-bar">
      <nav className="pages" aria-label="Pages">
        {pages.map((each) => (
          <button key={each} aria-pressed={each === page} onClick={() => useView.setState({ page: each })}>
            {each}
          </button>
        ))}
      </nav>
      {suits && (
        <button className="small" onClick={() => chooseFirstView(!isFirstView)}>
          {isFirstView ? <PanelsTopLeft size={14} /> : <Square size={14} />}
          {isFirstView ? 'Show all panels' : 'Show fewer panels'}
        </button>
      )}
    </div>
  );
}
