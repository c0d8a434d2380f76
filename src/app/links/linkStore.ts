/** How far the page is with the link that it was given. */
import { create } from 'zustand';

/** Something that a link needs and may not do unasked. */
export interface Request {
  question: string;
  /** The label of the button that agrees. */
  consent: string;
  grant(): Promise<void>;
}

interface LinkState {
  isOpening?: boolean;
  request?: Request;
  /** The step that the run is on its way to. */
  goal?: number;
  /** What was wrong with the link, or could not be done for it. */
  trouble?: string;
}

export const useLink = create<LinkState>(() => ({}));

/** The address then still holds the link, and not what is on screen. */
export const isPending = ({ isOpening, request, goal }: LinkState): boolean =>
  !!isOpening || !!request || goal !== undefined;

/** Leaves the page as it is, and does no more for the link. */
export const dropLink = (): void => useLink.setState({}, true);
