// The job queue is a table, so a job is queued in the same transaction as the change that calls for it.

// Jobs of one kind with the same `subject` are merged, as their handlers work from the present state.
async function enqueue(db, kind, payload, subject = null) {
  await db.rows(
    `insert into jobs (kind, subject, payload) values ($1, $2, $3)
     on conflict (kind, subject) do update set run_at = now(), revision = jobs.revision + 1`,
    kind,
    subject,
    JSON.stringify(payload),
  );
}

// The first jobs in line, each with the milliseconds until it is due.
function upcoming(db, exceptIds, limit) {
  return db.rows(
    `select id, ceil(greatest(0, extract(epoch from run_at - now())) * 1000)::int as wait
     from jobs where id <> all($1) order by run_at, id limit $2`,
    exceptIds,
    limit,
  );
}

function fetchDue(db, id) {
  return db.one("select * from jobs where id = $1 and run_at <= now()", id);
}

async function finish(db, job) {
  await db.rows("delete from jobs where id = $1 and revision = $2", job.id, job.revision);
}

const FIRST_PAUSE_SECONDS = 0.1;
const LONGEST_PAUSE_SECONDS = 15 * 60;
const MOST_ATTEMPTS = 11;

// Staff see those that keep failing.
async function postpone(db, job, error) {
  if (job.attempts + 1 >= MOST_ATTEMPTS) return finish(db, job);
  const pause = Math.min(FIRST_PAUSE_SECONDS * 3 ** job.attempts, LONGEST_PAUSE_SECONDS);
  await db.rows(
    `update jobs set attempts = attempts + 1, last_error = $2, run_at = now() + make_interval(secs => $3)
     where id = $1`,
    job.id,
    error.message,
    pause,
  );
}

function failing(db) {
  return db.rows(
    `select id, kind, subject, attempts, last_error, run_at, created_at
     from jobs where attempts > 0 order by created_at limit 200`,
  );
}

async function hurry(db, id) {
  return db.one("update jobs set run_at = now() where id = $1 returning id, kind, run_at", id);
}

module.exports = { enqueue, failing, fetchDue, finish, hurry, postpone, upcoming };
