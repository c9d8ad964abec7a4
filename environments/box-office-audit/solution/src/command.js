// What the programs under bin/ that run once have in common.
const { connected, pool } = require("./db");
const log = require("./log");

async function runCommand(name, work) {
  try {
    log.info(`${name} finished`, await connected(work));
  } catch (error) {
    log.error(`${name} failed`, error);
    process.exitCode = 1;
  } finally {
    await pool.end();
  }
}

module.exports = { runCommand };
