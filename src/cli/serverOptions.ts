/** From the `--server` flags to a server. The key comes from the environment, since a command line is seen by others and kept in history. */
import type { Command } from 'commander';
import { ChatServer, REPLY_TOKENS, SERVER_DEFAULTS } from '../models/server';
import { fetchForServer } from '../node/network';
import { JUDGE } from '../rollout/judge';
import { servableRoles } from '../run/roles';
import type { RunSpec } from '../run/spec';
import { Refusal } from '../trace/refusal';
import { numberIn } from './flags';

export interface ServerOptions {
  server?: string;
  serverModel?: string;
  serverRoles?: string;
  serverConcurrency?: string | number;
  serverTimeout?: string | number;
  serverRetries?: string | number;
  serverTokens?: string | number;
  serverBody?: string;
}

export function serving(command: Command): Command {
  return command
    .option(
      '--server <address>',
      'an OpenAI-compatible endpoint for frozen roles; its key goes in TESSERA_SERVER_KEY',
    )
    .option('--server-model <name>', 'the model to ask it for')
    .option('--server-roles <list>', "some of the recipe's frozen roles, and judge (default: all but judge)")
    .option('--server-concurrency <n>', `requests at once (default: ${SERVER_DEFAULTS.concurrency})`)
    .option('--server-timeout <seconds>', `for each request (default: ${SERVER_DEFAULTS.timeoutSeconds})`)
    .option('--server-retries <n>', `for each request (default: ${SERVER_DEFAULTS.retries})`)
    .option(
      '--server-tokens <n>',
      `the most in a reply, with its thought (default: ${REPLY_TOKENS.usual}, and ${REPLY_TOKENS.ample} where that is too few)`,
    )
    .option('--server-body <json>', 'extra fields for each request, such as {"reasoning_effort": "none"}');
}

/** Undefined with no `--server`. */
export function chatServerFrom(options: ServerOptions, usualModel?: string): ChatServer | undefined {
  const { server: address, serverModel: model = usualModel } = options;
  if (address === undefined) {
    if (Object.entries(options).some(([key, value]) => /^server./.test(key) && value !== undefined))
      throw new Refusal('the --server-… flags need --server, since there is no default address.');
    return undefined;
  }
  if (!model)
    throw new Refusal('--server needs --server-model, the name by which the server knows its model.');
  const connection = {
    address,
    model,
    key: process.env.TESSERA_SERVER_KEY,
    concurrency: numberIn(options.serverConcurrency),
    timeoutSeconds: numberIn(options.serverTimeout),
    retries: numberIn(options.serverRetries),
    maxTokens: numberIn(options.serverTokens),
    body: options.serverBody,
  };
  return new ChatServer(connection, { fetch: fetchForServer(address) });
}

/** `spec.server` is a saved run's, which the flags need not repeat. */
export function serverFrom(
  options: ServerOptions,
  spec: RunSpec,
): { served?: RunSpec['server']; server?: ChatServer } {
  if (spec.server && options.server === undefined)
    throw new Refusal(
      `this run has ${spec.server.model} on a server as its ${spec.server.roles.join(', ')}. Give --server.`,
    );
  const server = chatServerFrom(options, spec.server?.model);
  if (!server) return {};
  const usual = servableRoles(spec).filter((role) => role !== JUDGE || spec.reward?.kind === 'judge');
  const roles = options.serverRoles?.split(',').map((role) => role.trim()) ?? spec.server?.roles ?? usual;
  if (roles.length === 0)
    throw new Refusal(`${spec.recipe} has no frozen role. For a judge, give --server-roles judge.`);
  return { server, served: { model: server.model, roles: [...new Set(roles)].sort() } };
}
