import GitHub from '@auth/express/providers/github';
import Resend from '@auth/express/providers/resend';
import { row } from './db.js';

const adapter = {
  createUser: (it) => row('insert into users values ($1, $2, $3) returning *', it.id, it.email, it.emailVerified),
  updateUser: (it) => row('update users set "emailVerified" = $2 where id = $1 returning *', it.id, it.emailVerified),
  getUser: (id) => row('select * from users where id = $1', id),
  getUserByEmail: (email) => row('select * from users where email = $1', email),
  createVerificationToken: (it) => row('insert into tokens values ($1, $2, $3)', it.token, it.identifier, it.expires),
  useVerificationToken: (it) => row('delete from tokens where token = $1 returning *', it.token),
};

export const auth = {
  adapter,
  providers: [GitHub, Resend({ from: 'shop@example.com' })],
  session: { strategy: 'jwt' },
  trustHost: true,
};
