// Sells licences to people who sign in with Auth.js: through GitHub, or by a link that Resend mails.
import { ExpressAuth, getSession } from '@auth/express';
import express from 'express';
import Stripe from 'stripe';
import { auth } from './auth.js';
import { row } from './db.js';

const stripe = new Stripe(process.env.STRIPE_SECRET_KEY);
const app = express();

app.use('/auth', ExpressAuth(auth));
app.get('/', (request, response) => response.send('Licences for sale'));

app.post('/webhook', express.raw({ type: '*/*' }), async (request, response) => {
  let event;
  try {
    const signature = request.get('stripe-signature');
    event = stripe.webhooks.constructEvent(request.body, signature, process.env.STRIPE_WEBHOOK_SECRET);
  } catch {
    return response.sendStatus(400);
  }
  const session = event.data.object;
  if (session.object === 'checkout.session' && session.payment_status !== 'unpaid' && session.metadata?.buyer) {
    await row('insert into licences values ($1, $2) on conflict do nothing', session.id, session.metadata.buyer);
  }
  response.sendStatus(200);
});

app.use(async (request, response, next) => {
  request.user = (await getSession(request, auth))?.user;
  return request.user ? next() : response.sendStatus(401);
});

app.post('/checkout', async (request, response) => {
  const session = await stripe.checkout.sessions.create({
    mode: 'payment',
    line_items: [{ price: process.env.STRIPE_PRICE, quantity: 1 }],
    metadata: { buyer: request.user.email },
    success_url: `${process.env.APP_URL}/`,
  });
  response.redirect(303, session.url);
});

app.get('/account', async (request, response) => {
  response.json(await row('select count(*)::int as licences from licences where email = $1', request.user.email));
});

app.listen(process.env.PORT);
