insert into organisers (id, name, email, stripe_account, share_percent) values
  (1, 'Lantern Live', 'office@lantern.example', 'acct_1Lantern5Rw8kQ2Zp', 90),
  (2, 'Riverside Players', 'accounts@riverside.example', 'acct_1Riverside3Hd7mV9c', 80);

insert into venues (id, name, address, city, time_zone, step_free) values
  (1, 'Harbour Arena', '1 Dock Road', 'Portland', 'America/Los_Angeles', true),
  (2, 'The Old Mill', '48 Canal Street', 'Madison', 'America/Chicago', false);

insert into shows (id, organiser_id, venue_id, title, description, genre, starts_at, status) values
  (1, 1, 1, 'Harbour Lights Festival', 'Six bands on one stage.', 'concert', now() + interval '700 days', 'on_sale'),
  (2, 2, 2, 'The Winter Cycle', 'Three plays in one evening.', 'theatre', now() + interval '200 days', 'on_sale'),
  (3, 2, 2, 'Open Mic Finals', '', 'comedy', now() - interval '90 days', 'on_sale');

insert into seats (id, show_id, label, price) select n, 2, 'A' || n, 3000 from generate_series(1, 20) n;
insert into seats (id, show_id, label, price) select 20 + n, 3, 'A' || n, 3000 from generate_series(1, 20) n;
insert into seats (id, show_id, label, price) select 1000 + n, 1, 'F' || n, 2500 from generate_series(1, 6000) n;

insert into customers (id, email, name, created_at) values
  (1, 'alex@mail.example', 'Alex', now() - interval '420 days'),
  (2, 'bo@mail.example', null, now() - interval '400 days'),
  (3, 'cam@mail.example', 'Cam', now() - interval '380 days'),
  (4, 'dara@mail.example', 'Dara', now() - interval '40 days');

insert into gift_cards (id, code, customer_id, credit_for, amount, status, created_at) values
  (1, 'WNTR-7K4M-Q2XD-9HBT', 4, 'paper-voucher-212', 5000, 'active', now() - interval '40 days');

insert into orders (id, customer_id, reference, show_id, seat_ids, status, total, card_amount, gift_amount, gift_card_id,
    session_id, payment_intent_id, charge_id, transfer_group, share_percent, share_due, share_sent, created_at) values
  ('1041', 1, '1041', 2, '{1,2}', 'paid', 6000, 6000, 0, null, null, null, 'ch_3Kx81mQe', 'order_1041', 85, 5100, 5100, now() - interval '110 days'),
  ('1058', 2, '1058', 3, '{21}', 'paid', 3000, 3000, 0, null, null, null, 'ch_3Kz47tWa', 'order_1058', 85, 2550, 2550, now() - interval '105 days'),
  ('1077', 3, '1077', 2, '{3,4}', 'paid', 6000, 6000, 0, null, null, null, 'ch_3Lb02nYc', 'order_1077', 85, 5100, 5100, now() - interval '100 days'),
  ('BO-7QK2M9XW4T', 4, 'c1f0a7', 2, '{5,6}', 'paid', 6000, 4000, 2000, 1, 'cs_a1Hq7Rt2', 'pi_3Pw55dLk', 'ch_3Pw55dLk', 'BO-7QK2M9XW4T', 80, 4800, 4800, now() - interval '12 days');

update orders set paid_at = created_at, share_paid_at = created_at;
update seats set order_id = orders.id from orders where seats.id = any(orders.seat_ids);

insert into gift_entries (gift_card_id, kind, amount, order_id) values
  (1, 'load', 5000, null),
  (1, 'spend', -2000, 'BO-7QK2M9XW4T');

insert into tickets (order_id, number, seat_id, price, holder_id, barcode, scanned_at, scanned_by) values
  ('1041', 1, 1, 3000, 1, 'H7M2QX9KD4TBW3RZ8NCE', null, null),
  ('1041', 2, 2, 3000, 1, 'P4VG8YJ2SA6FK9XM3QTD', null, null),
  ('1058', 1, 21, 3000, 2, 'Z3RN6CE9HW2BT7KQ5MXA', now() - interval '90 days', 'main'),
  ('1077', 1, 3, 3000, 3, 'D9TK4MB7XQ2GV6HS8WJF', null, null),
  ('1077', 2, 4, 3000, 2, 'M6XA3ZP8RC5NY2ED7KVH', null, null),
  ('BO-7QK2M9XW4T', 1, 5, 3000, 4, 'W2HF7SQ4JT9DM5BX3GRK', null, null),
  ('BO-7QK2M9XW4T', 2, 6, 3000, 4, 'K8CY5VN3EA7PZ4WT6HMQ', null, null);

insert into reviews (show_id, customer_id, stars, body) values (3, 2, 4, 'A long evening, and worth it.');

select setval('organisers_id_seq', 2), setval('venues_id_seq', 2), setval('shows_id_seq', 3),
  setval('seats_id_seq', 7000), setval('customers_id_seq', 4), setval('gift_cards_id_seq', 1);
