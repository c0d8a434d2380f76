#!/usr/bin/env node
import { importBundled } from './bundle.js';

await importBundled('src/cli/main.ts');
