#!/usr/bin/env node
// The npm package's command. It runs the program from this platform's package, and ends as that does.

const { spawn } = require("node:child_process");
const { signals } = require("node:os").constants;

const name = `eventpact-${process.platform}-${process.arch}`;
const isWindows = process.platform === "win32";

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`error: ${message}`);
  // 1 would mean that the check has findings.
  process.exit(2);
}

let program;
try {
  program = require.resolve(`${name}/eventpact${isWindows ? ".exe" : ""}`);
} catch {
  fail(`the package ${name}, which holds the program for this platform, is not installed`);
}

// Listen first, so that no signal can end the launcher and leave the program running.
// On Windows the console signals both processes, and `kill` would give the program no time to stop.
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"])) {
  process.on(signal, () => isWindows || child.kill(signal));
}
const child = spawn(program, process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) => fail(`cannot run ${program}: ${error.message}`));
child.on("exit", (status, signal) => {
  process.exitCode = signal ? 128 + signals[signal] : (status ?? 2);
  if (signal) {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
});
