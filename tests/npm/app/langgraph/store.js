export { openStore } from "logkeel";
