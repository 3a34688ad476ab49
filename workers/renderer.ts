// The same as `pillarline worker render`, for a process manager that wants one file for each role.
process.argv.splice(2, 0, "worker", "render");
await import("../src/cli/main.js");
