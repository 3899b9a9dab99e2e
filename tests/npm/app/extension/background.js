import { use } from "../page/use.js";

globalThis.result = use("extension").catch(String);
