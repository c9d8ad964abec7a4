// The web process. Production runs two of them behind the gateway.
const { createApp } = require("../src/app");
const config = require("../src/config");
const log = require("../src/log");

createApp().listen(config.port, config.host, (error) => {
  if (error) throw error;
  log.info("listening", { port: config.port });
});
