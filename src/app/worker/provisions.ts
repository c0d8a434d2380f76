/** What a run in the page reaches outside its model: documents, a server, the sandbox and MCP. */
import type { Connection } from '../../models/server';
import type { Provisions } from '../../run/run';
import type { RunSpec } from '../../run/spec';
import { searchOver } from '../../worlds/own/corpus';
import { inHundredths } from './inHundredths';
import type { McpChoice } from './mcp';
import type { OnActivity } from './messages';
import { browserSandbox } from './sandbox';
import { serverAt } from './server';
import { SPARES } from './workbench';

let mcpChoice: McpChoice | undefined;
const mcp: Provisions['mcp'] = async (...call) => (await import('./mcp')).callTicked(mcpChoice, ...call);

export function allowMcp(choice?: McpChoice): void {
  mcpChoice = choice;
}

/** Documents are indexed now, with progress, or the first search would do it in silence. */
export async function provisionsFor(
  { documents }: RunSpec,
  connection: Connection | undefined,
  tell: OnActivity,
): Promise<Provisions> {
  const onShare = inHundredths((share) => tell(`Indexing the documents: ${Math.round(100 * share)}%`));
  if (documents) await searchOver(documents, onShare);
  return {
    server: connection && serverAt(connection),
    spares: SPARES,
    sandbox: browserSandbox,
    mcp,
  };
}
