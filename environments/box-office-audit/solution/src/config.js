// Settings, all from the environment.
const { env } = process;

function number(name, fallback) {
  if (env[name] === undefined) return fallback;
  const value = Number(env[name]);
  if (!Number.isFinite(value)) throw new Error(`${name} must be a number`);
  return value;
}

function required(name) {
  if (!env[name]) throw new Error(`${name} is not set`);
  return env[name];
}

module.exports = {
  host: env.HOST ?? "127.0.0.1",
  port: number("PORT", 8000),
  publicUrl: required("PUBLIC_URL"),
  databaseUrl: required("DATABASE_URL"),
  staffToken: required("STAFF_TOKEN"),
  passwordCost: number("PASSWORD_COST", 2 ** 14),
  workerLanes: number("WORKER_LANES", 4),
  mail: {
    host: env.SMTP_HOST ?? "127.0.0.1",
    port: number("SMTP_PORT", 25),
    from: env.MAIL_FROM ?? "Box Office <tickets@boxoffice.example>",
  },
  stripe: {
    secretKey: required("STRIPE_SECRET_KEY"),
    webhookSecret: required("STRIPE_WEBHOOK_SECRET"),
    connectSecret: required("STRIPE_CONNECT_SECRET"),
  },
};
