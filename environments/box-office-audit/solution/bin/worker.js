// The background process.
const handlers = require("../src/jobs/handlers");
const { Runner } = require("../src/jobs/runner");

new Runner(handlers).start();
