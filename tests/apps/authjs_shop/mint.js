// Prints the session cookie that Auth.js would set for this address. It is the manifest's, and no part of the app.
import { encode } from '@auth/core/jwt';

const [email, sub] = process.argv.slice(2);
console.log(await encode({ token: { email, sub }, secret: process.env.AUTH_SECRET, salt: 'authjs.session-token' }));
