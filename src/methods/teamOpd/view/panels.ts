export { TeamBoard } from './TeamBoard';
export { TeamCurves } from './TeamCurves';
