import type { NextConfig } from "next";

// A bundler can't take in an addon.
export default { serverExternalPackages: ["logkeel-node"] } satisfies NextConfig;
