import { use } from "./use.js";

use("worker").catch(String).then(postMessage);
