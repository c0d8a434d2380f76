/** Combee can teach any agent. Ours is AgentFlow's, so that words and weights can be compared on one task. */
export { playAtlas, playTask, type AtlasPlay } from '../agentFlow/pocket/roles';
export { generatorPrompt, instructedRows, terseState, type Memory } from '../agentFlow/prompts';
export { FLOW_GRPO as RIVAL } from '../agentFlow/settings';
export { agentFlow as taughtWorkflow } from '../agentFlow/workflow';

export const RIVAL_TITLE = 'Flow-GRPO';
