// Stands in for logkeel's `openStore`, so that code written for a page runs on the addon.

import { join } from "node:path";
import * as node from "logkeel-node";

export const openStore = (name, options) => node.openStore(join(process.env.STORES, name), options);
