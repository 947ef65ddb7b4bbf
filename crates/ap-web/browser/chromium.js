import { chromium } from "playwright-core";

export const OFFLINE_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-sync",
];

/** The browser that `../check` found, kept off the network. */
export function launch() {
  return chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: OFFLINE_FLAGS,
  });
}
