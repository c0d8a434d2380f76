/** The remote engine that `tessera serve --engine` relays to. Few visits need this, so it is loaded on demand. */
import { RELAY } from '../../remote/address';
import { TinkerClient } from '../../remote/client';

export { withEngine } from '../../export/fromEngine';
export { RemoteEngine } from '../../remote/engine';

/** After this long the run is paused, and Play tries again. */
const WAIT_SECONDS = 60;

export const relayedClient = (siteAddress: string, onOutage?: (message?: string) => void): TinkerClient =>
  new TinkerClient({
    address: new URL(RELAY.path, siteAddress).href,
    headers: { [RELAY.header]: '1' },
    waitSeconds: WAIT_SECONDS,
    onOutage,
  });
