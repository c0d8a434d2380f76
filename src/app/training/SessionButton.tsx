import type { ComponentProps, ReactNode } from 'react';
import { hover, samePlace, select, useView, type Place } from '../state/viewStore';

/** A long rollout's board scrolls to the selection. The page itself must not move. */
function bringIntoList(button: HTMLElement | null): void {
  const list = button?.closest(':is(.board, .tree) .scroll');
  if (!button || !list) return;
  const [own, room] = [button.getBoundingClientRect(), list.getBoundingClientRect()];
  if (own.top < room.top || own.bottom > room.bottom) list.scrollTop += own.top - room.top;
}

/** Anything on the page that stands for a session. Pointing at one lights all that stand for the same session. */
export function SessionButton({ place, ...props }: { place: Place } & ComponentProps<'button'>): ReactNode {
  const selected = useView((view) => samePlace(view.selected, place));
  const lit = useView(({ hovered, replayAt, trace, group, selected: { rollout } }) => {
    const speaking =
      replayAt === undefined ? undefined : trace?.groups[group].rollouts[rollout].sessions[replayAt];
    return samePlace(hovered, place) || samePlace(speaking && { rollout, path: speaking.path }, place);
  });
  return (
    <button
      {...props}
      ref={selected ? bringIntoList : undefined}
      aria-pressed={selected}
      data-lit={lit}
      onClick={() => select(place)}
      onMouseEnter={() => hover(place)}
      onMouseLeave={() => hover()}
    />
  );
}
