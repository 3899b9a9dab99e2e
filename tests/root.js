// Apart from the browser's helpers, since loading those needs Chromium.

import { fileURLToPath } from "node:url";

export const fromRoot = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
