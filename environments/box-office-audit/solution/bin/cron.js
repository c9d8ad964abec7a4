// Usage: node bin/cron.js NAME
const { runCommand } = require("../src/command");
const schedule = require("../src/jobs/schedule");

const name = process.argv[2];
if (!Object.hasOwn(schedule, name)) {
  console.error(`Name one of: ${Object.keys(schedule).join(", ")}`);
  process.exit(2);
}

runCommand(name, schedule[name]);
