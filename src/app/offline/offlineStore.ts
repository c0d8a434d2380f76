import { create } from 'zustand';

export interface OfflineState {
  /** The share of the site that is kept for use offline. Absent until that is known. */
  share?: number;
  /** Why the rest is not being kept. */
  trouble?: string;
  /** A new version, fetched and ready to take over. */
  waiting?: ServiceWorker;
}

export const useOffline = create<OfflineState>(() => ({}));
