// The same as `pillarline worker fetch`, for a process manager that wants one file for each role.
process.argv.splice(2, 0, "worker", "fetch");
await import("../src/cli/main.js");
