// `npm start` runs the demo; `npm start -- --config FILE` serves the user's own config.
const hasConfig = process.argv.some((word) => /^(-c$|--config(=|$))/.test(word));

// npm has moved to the project's root, but the user's paths start where they typed the command.
if (hasConfig && process.env.INIT_CWD) process.chdir(process.env.INIT_CWD);

process.argv.splice(2, 0, hasConfig ? "serve" : "demo");
await import("../dist/src/cli/main.js");
