// Runs the commands in its argument with ioredis, and prints each one's reply or error as JSON.
const Redis = require("ioredis");

const [url, script] = process.argv.slice(2);
const redis = new Redis(url, { maxRetriesPerRequest: 0 });
redis.on("error", () => {});
redis.defineCommand("grant", { numberOfKeys: 1, lua: "return redis.call('incrby', KEYS[1], ARGV[1])" });

const ways = {
  single: () => redis.incrby("credits:1", 5),
  multi: () => redis.multi().incrby("credits:2", 5).sadd("seen", "a").exec(),
  script: () => redis.grant("credits:3", 5),
};

(async () => {
  await new Promise((ready) => redis.once("ready", ready));
  const results = [];
  for (const way of script.split(",")) results.push(await ways[way]().catch((error) => error.message.split(" ")[0]));
  console.log(JSON.stringify(results));
  redis.disconnect();
})();
