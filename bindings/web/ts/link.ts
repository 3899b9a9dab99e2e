// What the wasm's splitter expects of its host, in place of the file that it writes. That one would
// fetch the parts itself, from nowhere else than beside it, and log their errors.

let table: WebAssembly.Table | undefined;

/** Takes the first part's exports, and gives the other parts' imports. */
export function share(exports: object): WebAssembly.Imports {
  table = (exports as { __indirect_function_table: WebAssembly.Table }).__indirect_function_table;
  return { __wasm_split: exports as WebAssembly.ModuleImports };
}

/** The wasm asks for a part only once it is there. It must get its answer after this has returned. */
function confirm(callback: number, context: number): void {
  queueMicrotask(() => {
    (table?.get(callback) as (context: number, isLoaded: boolean) => void)(context, true);
  });
}

export { confirm as __wasm_split_load_editing, confirm as __wasm_split_load_tools };
