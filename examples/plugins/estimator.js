// @ts-check
// Charges a rollout for each session, and sets it against the rest of its group. Of two rollouts that both succeed,
// the shorter comes out ahead, so a group that is all right still teaches something.
const COST = 0.05;

/** @type {import('tessera/plugin').Plugin} */
export default {
  estimator(rollouts) {
    // The charge is a share of the reward, so giving up early earns nothing.
    const worths = rollouts.map(({ reward, sessions }) => reward * (1 - COST) ** sessions.length);
    return worths.map((worth) => {
      const lead = worths.reduce((sum, other) => sum + (worth - other), 0);
      return lead / Math.max(1, worths.length - 1);
    });
  },
};
