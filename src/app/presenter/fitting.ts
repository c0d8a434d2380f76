/** Making a part of a lesson fit a projector. */
import { useEffect } from 'react';
import type { Part } from '../../lessons/lesson';
import { partAt, useLesson } from '../lessons/lessonStore';
import { reveal } from '../lessons/targets';
import { useView, type PanelName } from '../state/viewStore';

/** Not every panel fits at this size, and a clicker cannot scroll. */
export function useLessonsPanelInSight(): void {
  const place = useLesson((lesson) => (lesson.isOpening ? undefined : lesson.place));
  const [page, hasTrace] = [useView((view) => view.page), useView((view) => !!view.trace)];
  useEffect(() => {
    const look = place && partAt(place).look;
    if (!look || reveal(look)) return;
    // Its page is still loading.
    const observer = new MutationObserver(() => reveal(look) && observer.disconnect());
    observer.observe(document.body, { childList: true, subtree: true });
    return () => observer.disconnect();
  }, [place, page, hasTrace]);
}

/** All of them do not fit a projector, so a part of a lesson gets those that it speaks of. */
export function panelsFor({ look, formula }: Part): PanelName[] {
  const around = (...panels: PanelName[]): PanelName[] => ['lesson', 'group', ...panels, 'timeline'];
  if (formula || look === 'inspector' || look === 'tokens') return around('inspector');
  if (look === 'learnt') return around('curves', 'learnt');
  return around(look === 'board' || look === 'playbook' ? 'board' : 'curves');
}

const ZOOM = { least: 0.76, stride: 0.04 };

/** A part with many words is set a little smaller, and the inspector scrolls to the values of its formula. */
export function useLessonFitted(): void {
  useEffect(() => {
    let frame = 0;
    let revealed = '';
    function fit(): void {
      const sidebar = document.querySelector<HTMLElement>('.presenter > .sidebar');
      for (let zoom = 1; sidebar && zoom >= ZOOM.least - ZOOM.stride / 2; zoom -= ZOOM.stride) {
        sidebar.style.setProperty('--zoom', String(zoom));
        if (sidebar.scrollHeight <= sidebar.clientHeight) break;
      }
      const { place } = useLesson.getState();
      const scene = JSON.stringify([
        place,
        useView.getState().selected,
        innerWidth,
        innerHeight,
        document.querySelector('.inspector .scroll')?.scrollHeight,
      ]);
      if (!place || scene === revealed || !sidebar?.querySelector('.formula')) return;
      if (reveal(partAt(place).measures ? 'effect' : 'advantage')) revealed = scene;
    }
    const soon = (): void => void (cancelAnimationFrame(frame), (frame = requestAnimationFrame(fit)));
    const observer = new MutationObserver(soon);
    observer.observe(document.querySelector('.presenter')!, { childList: true, subtree: true });
    addEventListener('resize', soon);
    document.fonts.addEventListener('loadingdone', soon);
    return () => {
      observer.disconnect();
      removeEventListener('resize', soon);
      document.fonts.removeEventListener('loadingdone', soon);
    };
  }, []);
}
