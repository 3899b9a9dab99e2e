import { playwright } from "@vitest/browser-playwright";

export default {
  test: {
    globals: true,
    testTimeout: 60_000,
    hookTimeout: 60_000,
    browser: {
      enabled: true,
      headless: true,
      screenshotFailures: false,
      api: { host: "127.0.0.1" },
      provider: playwright({ launchOptions: JSON.parse(process.env.LAUNCH_OPTIONS) }),
      instances: [{ browser: "chromium" }],
    },
  },
};
