import { LogkeelError } from "logkeel";
import { openStore } from "logkeel-node";
import use from "./use.cjs";

await use({ openStore, LogkeelError }, process.argv[2]);
