/** The fixed words of the roles' replies. */
import { NO_RECORD } from '../../../worlds/atlas';

export const SEND = 'send';
export const DONE = 'done';
export const SUMMARY = 'Summary:';

/** What stands for the summary of a searcher that wrote none. */
export const NO_SUMMARY = `${NO_RECORD}.`;
