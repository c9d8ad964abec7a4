import pg from 'pg';

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
pool.on('error', console.error);

export async function row(sql, ...values) {
  return (await pool.query(sql, values)).rows[0] ?? null;
}
