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

insert into shows (id, organiser_id, venue_id, title, genre, starts_at, status) values
  (4, 1, 1, 'Brass by the Water', 'concert', now() + interval '30 days', 'on_sale'),
  (5, 2, 2, 'A Doll''s House', 'theatre', now() + interval '45 days', 'on_sale'),
  (6, 1, 1, 'Late Night Stand-up', 'comedy', now() + interval '-14 hours', 'on_sale'),
  (7, 2, 2, 'The Snow Queen', 'family', now() + interval '20 days', 'cancelled');

insert into seats (id, show_id, label, price) select 400 + n, 4, 'A' || n, 4000 from generate_series(1, 80) n;
insert into seats (id, show_id, label, price) select 500 + n, 5, 'A' || n, 3500 from generate_series(1, 80) n;
insert into seats (id, show_id, label, price) select 600 + n, 6, 'A' || n, 2000 from generate_series(1, 80) n;
insert into seats (id, show_id, label, price) select 700 + n, 7, 'A' || n, 3000 from generate_series(1, 80) n;
update seats set blocked = true where id = 509;

insert into customers (id, email) values
  (14, 'maple14@mail.example'),
  (16, 'hazel16@mail.example'),
  (17, 'elm17@mail.example'),
  (19, 'cedar19@mail.example'),
  (20, 'elm20@mail.example'),
  (22, 'pine22@mail.example'),
  (23, 'pine23@mail.example'),
  (27, 'reed27@mail.example'),
  (28, 'larch28@mail.example'),
  (29, 'birch29@mail.example'),
  (31, 'cedar31@mail.example'),
  (35, 'sage35@mail.example'),
  (36, 'maple36@mail.example'),
  (39, 'hazel39@mail.example'),
  (41, 'pine41@mail.example'),
  (43, 'ash43@mail.example'),
  (51, 'hazel51@mail.example'),
  (53, 'larch53@mail.example'),
  (59, 'elm59@mail.example'),
  (61, 'pine61@mail.example'),
  (62, 'cedar62@mail.example'),
  (66, 'hazel66@mail.example'),
  (79, 'rowan79@mail.example'),
  (83, 'cedar83@mail.example'),
  (87, 'willow87@mail.example'),
  (98, 'pine98@mail.example'),
  (106, 'fern106@mail.example'),
  (112, 'elm112@mail.example'),
  (113, 'pine113@mail.example'),
  (116, 'elm116@mail.example'),
  (134, 'juniper134@mail.example'),
  (142, 'ash142@mail.example'),
  (143, 'birch143@mail.example'),
  (146, 'rowan146@mail.example'),
  (147, 'juniper147@mail.example'),
  (148, 'rowan148@mail.example'),
  (149, 'ivy149@mail.example'),
  (151, 'larch151@mail.example'),
  (152, 'birch152@mail.example'),
  (154, 'reed154@mail.example'),
  (156, 'larch156@mail.example'),
  (165, 'hazel165@mail.example'),
  (166, 'oak166@mail.example'),
  (171, 'ivy171@mail.example'),
  (177, 'hazel177@mail.example'),
  (183, 'larch183@mail.example'),
  (190, 'maple190@mail.example'),
  (195, 'juniper195@mail.example'),
  (196, 'fern196@mail.example'),
  (197, 'cedar197@mail.example');

insert into gift_cards (id, code, customer_id, reference, credit_for, amount, recipient, status, session_id, payment_intent_id, charge_id) values
  (2, 'FN36-M543-ZA6J-DHNT', 41, null, 'paper-voucher-302', 3000, null, 'active', null, null, null),
  (3, '9AXE-DBVT-GV4F-JXN3', 83, 'pq99pz', null, 6000, 'cedar83@mail.example', 'pending', 'cs_KNtvMdB2vrS8', null, null),
  (5, 'YDGT-ZJ2S-HVRH-VW2D', 183, null, 'paper-voucher-305', 5000, null, 'active', null, null, null),
  (6, 'CFX6-YZXP-6SF2-7RPH', 143, null, 'paper-voucher-306', 4000, null, 'active', null, null, null),
  (7, 'HHNG-M4QY-JK8S-GW5F', 148, '5de9ae', null, 5000, 'rowan148@mail.example', 'active', 'cs_avVuJyXWFZAb', 'pi_SMYpji8QhDwQ', 'ch_t3Cvv8N7JXpB'),
  (10, 'PRPW-4K9F-WCEK-3KJ3', 35, null, 'paper-voucher-310', 2500, null, 'active', null, null, null),
  (11, 'RZPC-QMY9-Z2P8-M8BW', 51, 'dtn6s9', null, 2500, 'hazel51@mail.example', 'active', 'cs_SPwkqACJciRg', 'pi_7qGsBDYEHHbJ', 'ch_d7ANRpeKktec');

insert into orders (id, transfer_group, customer_id, reference, show_id, seat_ids, status, total, card_amount, gift_amount, gift_card_id, session_id, checkout_url, payment_intent_id, charge_id, called_off, share_percent, share_due, share_sent, created_at) values
  ('BO-2HAT2RE9YN', 'BO-2HAT2RE9YN', 147, '2m3wjd', 5, '{525,526}', 'paid', 7000, 7000, 0, null, 'cs_JrKhgSZkyHf7', null, 'pi_uMpnKi9zv5zQ', 'ch_HqWA3bQCDVXP', false, 80, 0, 0, now() - interval '1697 minutes'),
  ('BO-2JRTV5STH2', 'BO-2JRTV5STH2', 171, 'nmc3na', 5, '{503,504}', 'expired', 7000, 7000, 0, null, 'cs_TfPz8J6H58YE', null, null, null, false, 80, 0, 0, now() - interval '1669 minutes'),
  ('BO-2STAY56NTM', 'BO-2STAY56NTM', 149, 'w8m5et', 7, '{703,704}', 'paid', 6000, 6000, 0, null, 'cs_ExxkPamfsRyK', null, 'pi_2nkzywy69Wuf', 'ch_mJvza2wRVr4p', true, 80, 0, 0, now() - interval '1683 minutes'),
  ('BO-2X3PH6GZDC', 'BO-2X3PH6GZDC', 156, 'y5vzh9', 4, '{443,444}', 'expired', 8000, 8000, 0, null, 'cs_rD5qfYpm8fnY', null, null, null, false, 90, 0, 0, now() - interval '1731 minutes'),
  ('BO-3T9WWC7QZC', 'BO-3T9WWC7QZC', 183, 'cx7gwd', 4, '{439,440}', 'clearing', 8000, 3000, 5000, 5, 'cs_JcfcrzuHkscG', null, null, null, false, 90, 0, 0, now() - interval '1679 minutes'),
  ('BO-3TN3SB6XND', 'BO-3TN3SB6XND', 41, 'ts7b56', 5, '{529,530}', 'expired', 7000, 4000, 3000, 2, 'cs_fYxiHCpST2Pq', null, null, null, false, 80, 0, 0, now() - interval '1690 minutes'),
  ('BO-46KKJWJNJ3', 'BO-46KKJWJNJ3', 116, 'xj44za', 4, '{411,412}', 'expired', 8000, 8000, 0, null, 'cs_P8SNSSKWhPYE', null, null, null, false, 90, 0, 0, now() - interval '1702 minutes'),
  ('BO-5J9Q6SE9SF', 'BO-5J9Q6SE9SF', 27, 'rx8zh3', 7, '{701,702}', 'expired', 6000, 6000, 0, null, 'cs_xtXyqvKiSYY9', null, null, null, false, 80, 0, 0, now() - interval '1734 minutes'),
  ('BO-65QCB2SGNV', 'BO-65QCB2SGNV', 14, '6hds2r', 6, '{601,602}', 'expired', 4000, 4000, 0, null, 'cs_PY3taBk6Sxkv', null, null, null, false, 90, 0, 0, now() - interval '1678 minutes'),
  ('BO-6XFTKCKYB8', 'BO-6XFTKCKYB8', 146, 'ng66v8', 4, '{417,418}', 'paid', 8000, 8000, 0, null, 'cs_SztPMtYP4ZiS', null, 'pi_4kqnzeaazdqA', 'ch_B7sRgXwQ5jhE', false, 90, 7200, 7200, now() - interval '1674 minutes'),
  ('BO-6ZW582Z2YH', 'BO-6ZW582Z2YH', 142, 'cs9zk4', 4, '{407,408}', 'expired', 8000, 8000, 0, null, 'cs_BCJk3G4z8fDk', null, null, null, false, 90, 0, 0, now() - interval '1725 minutes'),
  ('BO-7XTCNMTGK8', 'BO-7XTCNMTGK8', 143, '84d7g4', 4, '{441,442}', 'expired', 8000, 4000, 4000, 6, 'cs_hjCQMy3s9Zg9', null, null, null, false, 90, 0, 0, now() - interval '1719 minutes'),
  ('BO-8PW4BRBXHH', 'BO-8PW4BRBXHH', 195, 'zam5eh', 4, '{433,434}', 'paid', 8000, 8000, 0, null, 'cs_CMhNYAy9X6iT', null, 'pi_bESp4prhR6X5', 'ch_rbBwSFNM24NA', false, 90, 3600, 3600, now() - interval '1707 minutes'),
  ('BO-A5JSJG2XNR', 'BO-A5JSJG2XNR', 43, 'aew8r5', 5, '{501,502}', 'expired', 7000, 7000, 0, null, 'cs_3FRGRaPZQajj', null, null, null, false, 80, 0, 0, now() - interval '1691 minutes'),
  ('BO-CPP7WCN9Q4', 'BO-CPP7WCN9Q4', 98, 'kj33yj', 5, '{507,508}', 'expired', 7000, 7000, 0, null, 'cs_DVGDznWkKSV7', null, null, null, false, 80, 0, 0, now() - interval '1700 minutes'),
  ('BO-D536K3XMPF', 'BO-D536K3XMPF', 39, '3nab6x', 4, '{437,438}', 'paid', 8000, 8000, 0, null, 'cs_YR3Jf3zzTSDC', null, 'pi_Ggxkyr5DQb7b', 'ch_sMXihkFKqRMJ', false, 90, 0, 0, now() - interval '1690 minutes'),
  ('BO-DD7SRSSKCE', 'BO-DD7SRSSKCE', 87, 'hgtsn3', 4, '{401,402}', 'expired', 8000, 8000, 0, null, 'cs_tZtTazqMdBQd', null, null, null, false, 90, 0, 0, now() - interval '1722 minutes'),
  ('BO-FAMPCSJTYG', 'BO-FAMPCSJTYG', 23, 'e9t4tw', 4, '{405,406}', 'expired', 8000, 8000, 0, null, 'cs_ScvAFTyFK5hC', null, null, null, false, 90, 0, 0, now() - interval '1605 minutes'),
  ('BO-FDKJV6AAD9', 'BO-FDKJV6AAD9', 177, 'z9nh7q', 4, '{429,430}', 'paid', 8000, 8000, 0, null, 'cs_TBzikg9dSq8G', null, 'pi_2GrNCVH9bhcu', 'ch_VHHH5JehRRKn', false, 90, 7200, 7200, now() - interval '1711 minutes'),
  ('BO-FNMNC6KTFD', 'BO-FNMNC6KTFD', 197, 'eft4td', 4, '{431,432}', 'paid', 8000, 8000, 0, null, 'cs_qZyc6kMdWycQ', null, 'pi_cP6NDkgiG2gk', 'ch_ksCq6AwAXrqf', false, 90, 7200, 7200, now() - interval '1698 minutes'),
  ('BO-FNQB9QGJWF', 'BO-FNQB9QGJWF', 190, '2nwx7a', 4, '{427,428}', 'paid', 8000, 8000, 0, null, 'cs_zNdvRrNPiFzF', null, 'pi_isbuVNQJjnrk', 'ch_xPhXPAEqsd6z', false, 90, 7200, 7200, now() - interval '1718 minutes'),
  ('BO-GBZYRY4FDZ', 'BO-GBZYRY4FDZ', 62, 'b2baba', 4, '{421,422}', 'paid', 8000, 8000, 0, null, 'cs_nKav6fGFmaQK', null, 'pi_kA7AApnHFQHJ', 'ch_aBVsgS8stND3', false, 90, 7200, 7200, now() - interval '1712 minutes'),
  ('BO-GGGCF52KNW', 'BO-GGGCF52KNW', 166, 'bbvn72', 4, '{425,426}', 'paid', 8000, 8000, 0, null, 'cs_g25vdKSCb3G3', null, 'pi_k9wFKYiB2Vdi', 'ch_BGCQgbhgQTvV', false, 90, 7200, 7200, now() - interval '1729 minutes'),
  ('BO-GPEE5K3KQJ', 'BO-GPEE5K3KQJ', 20, 'tnd7wr', 4, '{419,420}', 'expired', 8000, 8000, 0, null, 'cs_pNmH97YTkqG6', null, null, null, false, 90, 0, 0, now() - interval '1710 minutes'),
  ('BO-GS2GTC36RZ', 'BO-GS2GTC36RZ', 36, 'dmgm2k', 5, '{517,518}', 'paid', 7000, 7000, 0, null, 'cs_BBjCptZxGcab', null, 'pi_uKCQr6kJZGn3', 'ch_ZavdfvQW7Z7T', false, 80, 5600, 5600, now() - interval '1721 minutes'),
  ('BO-J96S73NTWS', 'BO-J96S73NTWS', 53, 'ttkrzc', 6, '{603,604}', 'expired', 4000, 4000, 0, null, 'cs_KEud3dQdMy3S', null, null, null, false, 90, 0, 0, now() - interval '1707 minutes'),
  ('BO-J9KB24N9M4', 'BO-J9KB24N9M4', 113, 'zv3mfr', 5, '{515,516}', 'paid', 7000, 7000, 0, null, 'cs_2zcTgMWyQqRb', null, 'pi_MHkvFbwqfwGk', 'ch_Y2G55tF7mB3Q', false, 80, 5600, 5600, now() - interval '1671 minutes'),
  ('BO-KJBXY256XM', 'BO-KJBXY256XM', 166, 's5pg54', 4, '{423,424}', 'paid', 8000, 8000, 0, null, 'cs_isAzKizXh7S4', null, 'pi_4p4ivRx8WqAY', 'ch_TV7MhyuwCWzK', false, 90, 7200, 7200, now() - interval '1732 minutes'),
  ('BO-MVRR2APMTX', 'BO-MVRR2APMTX', 171, 'vq99jx', 5, '{505,506}', 'paid', 7000, 7000, 0, null, 'cs_WcEHwRGFTVCv', null, 'pi_NVuJy7pyT5Ke', 'ch_cgbqYFVDxqN7', false, 80, 5600, 5600, now() - interval '1440 minutes'),
  ('BO-NG78H3CJ2F', 'BO-NG78H3CJ2F', 31, 'yahxt9', 5, '{534,535}', 'expired', 7000, 7000, 0, null, 'cs_TVECPcD6wf3V', null, null, null, false, 80, 0, 0, now() - interval '1734 minutes'),
  ('BO-P9996T7RRH', 'BO-P9996T7RRH', 19, 'rjmy68', 4, '{409,410}', 'expired', 8000, 8000, 0, null, 'cs_RKKdpGysqmu9', null, null, null, false, 90, 0, 0, now() - interval '1722 minutes'),
  ('BO-Q7DAQ4VWDS', 'BO-Q7DAQ4VWDS', 196, 'v4kvxq', 7, '{705,706}', 'paid', 6000, 6000, 0, null, 'cs_gK6wVjiH48q9', null, 'pi_Ws2W25dfi4mY', 'ch_Awtb48XNeXxK', true, 80, 4800, 4800, now() - interval '1685 minutes'),
  ('BO-QG4KEP3BVK', 'BO-QG4KEP3BVK', 16, 'tbz2gq', 4, '{435,436}', 'paid', 8000, 8000, 0, null, 'cs_gzRgbrdT7npg', null, 'pi_2AHzuvmWChiq', 'ch_DSpHCwYQv2tF', false, 90, 0, 0, now() - interval '1713 minutes'),
  ('BO-QYWYDN5K55', 'BO-QYWYDN5K55', 143, 'v2pmb2', 5, '{531}', 'paid', 3500, 0, 3500, 6, null, null, null, null, false, 80, 2800, 2800, now() - interval '1340 minutes'),
  ('BO-RH5E9Z8AR2', 'BO-RH5E9Z8AR2', 165, 'tby85z', 5, '{519,520}', 'paid', 7000, 7000, 0, null, 'cs_xCMzREj3tJv8', null, 'pi_G4zBkE8ZYyRa', 'ch_Hk3KZRtDNr8f', false, 80, 5600, 5600, now() - interval '1711 minutes'),
  ('BO-STHVHAQ2YK', 'BO-STHVHAQ2YK', 134, 'rhj48k', 4, '{409,410}', 'pending', 8000, 8000, 0, null, 'cs_DBPbpm6FTRn7', 'https://checkout.stripe.com/c/pay/cs_DBPbpm6FTRn7', null, null, false, 90, 0, 0, now() - interval '3 minutes'),
  ('BO-V9Y7EPXXC5', 'BO-V9Y7EPXXC5', 79, 'v3dh76', 5, '{527,528}', 'clearing', 7000, 7000, 0, null, 'cs_spZinXgg63an', null, null, null, false, 80, 0, 0, now() - interval '1728 minutes'),
  ('BO-VHPXTGE74D', 'BO-VHPXTGE74D', 61, 'r4y8y7', 5, '{523,524}', 'paid', 7000, 7000, 0, null, 'cs_FeVtvu4BnrgK', null, 'pi_XA4rFqNvRYPn', 'ch_GEf3xcuXPErX', false, 80, 0, 0, now() - interval '1670 minutes'),
  ('BO-VY8AYM9AGM', 'BO-VY8AYM9AGM', 151, 'zw7vez', 5, '{532,533}', 'paid', 7000, 7000, 0, null, 'cs_YtBmb5jpxZND', null, 'pi_6wCFkjZvbi5T', 'ch_9ABYgmYD6jrs', false, 80, 5600, 5600, now() - interval '1380 minutes'),
  ('BO-WVZ9MC9GW9', 'BO-WVZ9MC9GW9', 35, 'wm3eag', 5, '{532,533}', 'expired', 7000, 4500, 2500, 10, 'cs_hNXh292vq7sE', null, null, null, false, 80, 0, 0, now() - interval '1725 minutes'),
  ('BO-X6XSZ9NEVV', 'BO-X6XSZ9NEVV', 106, 'crmxtx', 4, '{403,404}', 'expired', 8000, 8000, 0, null, 'cs_8vNiAvxKNKaj', null, null, null, false, 90, 0, 0, now() - interval '1719 minutes'),
  ('BO-XDJDTAQHBK', 'BO-XDJDTAQHBK', 152, 'afvcx7', 5, '{521,522}', 'paid', 7000, 7000, 0, null, 'cs_X2mMHDicVF9h', null, 'pi_eK8HcJW6gWVS', 'ch_tFteWz9jqgRm', false, 80, 5600, 5600, now() - interval '1721 minutes'),
  ('BO-XSXF8HSQ9Z', 'BO-XSXF8HSQ9Z', 59, '4gpn46', 5, '{509,510}', 'expired', 7000, 7000, 0, null, 'cs_iK5DQBiK6DrD', null, null, null, false, 80, 0, 0, now() - interval '1728 minutes'),
  ('BO-XYYGCXEMJY', 'BO-XYYGCXEMJY', 29, '6ytj8d', 4, '{407,408}', 'paid', 8000, 8000, 0, null, 'cs_tqXjgJAaDbVp', null, 'pi_GqQpbWrdW999', 'ch_vHfPXFaBW9Ey', false, 90, 7200, 7200, now() - interval '1420 minutes'),
  ('BO-Y57HXPX7G6', 'BO-Y57HXPX7G6', 66, 'e8sk59', 4, '{415,416}', 'paid', 8000, 8000, 0, null, 'cs_Ajb9S8ujvy9z', null, 'pi_Nxa5GEJ273Fx', 'ch_8ccnCCkJFsYv', false, 90, 7200, 7200, now() - interval '1675 minutes'),
  ('BO-YGP3PGAQ8F', 'BO-YGP3PGAQ8F', 22, 'x9ypc8', 4, '{413,414}', 'expired', 8000, 8000, 0, null, 'cs_HyF5g39vMJAD', null, null, null, false, 90, 0, 0, now() - interval '1681 minutes'),
  ('BO-YHKSVZPDFY', 'BO-YHKSVZPDFY', 154, 'gcj8hp', 5, '{508}', 'paid', 3500, 3500, 0, null, 'cs_MEQcxbfR8Zu8', null, 'pi_7JfPSFNZfFYS', 'ch_3TxgPBt646td', false, 80, 2800, 2800, now() - interval '1400 minutes'),
  ('BO-YX2XNGBNME', 'BO-YX2XNGBNME', 112, 'w8nqqa', 5, '{511,512}', 'expired', 7000, 7000, 0, null, 'cs_QTCismQyAyY6', null, null, null, false, 80, 0, 0, now() - interval '1730 minutes'),
  ('BO-Z6YQZSV68P', 'BO-Z6YQZSV68P', 17, 'mhb8kg', 4, '{405,406}', 'expired', 8000, 8000, 0, null, 'cs_cXqQRZPzrskJ', null, null, null, false, 90, 0, 0, now() - interval '1738 minutes'),
  ('BO-ZM8PF55JD4', 'BO-ZM8PF55JD4', 28, '5jp5ja', 5, '{513,514}', 'paid', 7000, 7000, 0, null, 'cs_AtCRKWjk76c3', null, 'pi_DJbRjmCBDAg2', 'ch_XGd2eR6hXhJQ', false, 80, 5600, 5600, now() - interval '1668 minutes');

insert into tickets (order_id, number, seat_id, price, holder_id, barcode, voided_at) values
  ('BO-2HAT2RE9YN', 1, 525, 3500, 147, 'YSQSG5VMAN9CYKYX93Y2', null),
  ('BO-2HAT2RE9YN', 2, 526, 3500, 147, 'JYHCE3AA4P6EKNFYT789', null),
  ('BO-2STAY56NTM', 1, 703, 3000, 149, '6NYWAZAGCYKJXDWE7HF4', now() - interval '1580 minutes'),
  ('BO-2STAY56NTM', 2, 704, 3000, 149, 'RN5EG8P5VFX82X5CZ88V', now() - interval '1580 minutes'),
  ('BO-6XFTKCKYB8', 1, 417, 4000, 146, 'ZC87492PDHGGDBB7954Y', null),
  ('BO-6XFTKCKYB8', 2, 418, 4000, 146, 'C64YYKSDED54YGKMMQJA', null),
  ('BO-8PW4BRBXHH', 1, 433, 4000, 195, '2ECGJV65EVRR655HFNNG', now() - interval '1580 minutes'),
  ('BO-8PW4BRBXHH', 2, 434, 4000, 195, '3PPYWGKSTGH7RZE2JX8R', null),
  ('BO-D536K3XMPF', 1, 437, 4000, 39, '765TQEKCZBT2Q8MCRAZ6', null),
  ('BO-D536K3XMPF', 2, 438, 4000, 39, 'F83FPKAR5WZNWGSCVMTR', null),
  ('BO-FDKJV6AAD9', 1, 429, 4000, 177, 'ZYANDTFCMQGTZAHEQP49', now() - interval '1580 minutes'),
  ('BO-FDKJV6AAD9', 2, 430, 4000, 177, 'RYB588BB7YXJ9ZXJYV59', null),
  ('BO-FNMNC6KTFD', 1, 431, 4000, 197, 'ADCFTS6RXQ55BYAZ4WME', null),
  ('BO-FNMNC6KTFD', 2, 432, 4000, 197, '2HNJFBJYD78WCNGRXPAB', null),
  ('BO-FNQB9QGJWF', 1, 427, 4000, 190, 'NT9RTCDN2H6679M427PW', null),
  ('BO-FNQB9QGJWF', 2, 428, 4000, 190, '48BK7D3SRTAT5VEAHCHX', null),
  ('BO-GBZYRY4FDZ', 1, 421, 4000, 62, '8YZ6XCPKK3XF76SXBMNW', null),
  ('BO-GBZYRY4FDZ', 2, 422, 4000, 62, '3RSZFE5DNYFY5QSP45RJ', null),
  ('BO-GGGCF52KNW', 1, 425, 4000, 166, 'RS798C7XYP9D2CJMWHYC', null),
  ('BO-GGGCF52KNW', 2, 426, 4000, 166, '9ZTPFR7FNH3HFBJNB8V8', null),
  ('BO-GS2GTC36RZ', 1, 517, 3500, 36, 'EWYC5BP3V8PVWBPKDABG', null),
  ('BO-GS2GTC36RZ', 2, 518, 3500, 36, '69SX4ZB5T9VXPXEYZ22X', null),
  ('BO-J9KB24N9M4', 1, 515, 3500, 113, 'R24JWHEMRY82HTGJK426', null),
  ('BO-J9KB24N9M4', 2, 516, 3500, 113, '6XE3EH3MXTNFHMGJ3DFZ', null),
  ('BO-KJBXY256XM', 1, 423, 4000, 166, '39HKXBZPR2G9JW4A5PRV', null),
  ('BO-KJBXY256XM', 2, 424, 4000, 166, 'CV5N4CHPWT8J86TMSTWG', null),
  ('BO-MVRR2APMTX', 1, 505, 3500, 171, 'EBT2HDFJBFG9KYKT4GKR', null),
  ('BO-MVRR2APMTX', 2, 506, 3500, 171, 'TZFJN5AJBAA3TVGTSH9R', null),
  ('BO-Q7DAQ4VWDS', 1, 705, 3000, 196, 'T6T3ZQPRNBXZNRAZCTHD', null),
  ('BO-Q7DAQ4VWDS', 2, 706, 3000, 196, 'QNTPYV9WE8GQSPR4X8WM', null),
  ('BO-QG4KEP3BVK', 1, 435, 4000, 16, 'ZT794ES4GB265VJFVF4Y', null),
  ('BO-QG4KEP3BVK', 2, 436, 4000, 16, 'HVJHBFNNQCGYKEEZ2SZS', null),
  ('BO-QYWYDN5K55', 1, 531, 3500, 143, 'MZM85STN8H5HNEEGA87Z', null),
  ('BO-RH5E9Z8AR2', 1, 519, 3500, 165, '9GVS6KDJ4GNQJH9HDPKQ', null),
  ('BO-RH5E9Z8AR2', 2, 520, 3500, 165, '8FB63KEYAR5TMTERA56T', null),
  ('BO-VHPXTGE74D', 1, 523, 3500, 61, '7E9JFANZ5Z2N8QAZ22RH', null),
  ('BO-VHPXTGE74D', 2, 524, 3500, 61, '7PN8YDFKDJ9X3H2ZBPBX', null),
  ('BO-VY8AYM9AGM', 1, 532, 3500, 151, 'XWMH3XJ62S4B4YKY4V2R', null),
  ('BO-VY8AYM9AGM', 2, 533, 3500, 151, 'VJNTTJEJAVSDY54NEYHP', null),
  ('BO-XDJDTAQHBK', 1, 521, 3500, 152, 'NRZBTP6RN34DTHZ39EQM', now() - interval '1580 minutes'),
  ('BO-XDJDTAQHBK', 2, 522, 3500, 152, 'ZNEZGXX7J66TD37394SJ', null),
  ('BO-XYYGCXEMJY', 1, 407, 4000, 29, '2NHS88SPAFASZRPK3EQN', null),
  ('BO-XYYGCXEMJY', 2, 408, 4000, 29, 'PMD6MAM4M6PD9G2A83KJ', null),
  ('BO-Y57HXPX7G6', 1, 415, 4000, 66, '5FZ539HC6NX4JFM8XJ86', null),
  ('BO-Y57HXPX7G6', 2, 416, 4000, 66, 'REJT9SGWJXTHMNBGFPFY', null),
  ('BO-YHKSVZPDFY', 1, 508, 3500, 154, 'PYRQK767AEBQ2485SWSA', null),
  ('BO-ZM8PF55JD4', 1, 513, 3500, 28, 'BY6V8NXYWRX9T3SHF8AB', null),
  ('BO-ZM8PF55JD4', 2, 514, 3500, 28, 'BVAPFHFB94DAXVZGEQGT', null);

insert into refunds (id, order_id, origin, status, requested_amount, card_amount, stripe_refund_id) values
  (11, 'BO-2STAY56NTM', 'cancellation', 'sent', 6000, 6000, 're_7jkFn3KX4DFy'),
  (12, 'BO-FDKJV6AAD9', 'customer', 'requested', 4000, 0, null),
  (13, 'BO-XDJDTAQHBK', 'customer', 'requested', 3500, 0, null),
  (14, 'BO-8PW4BRBXHH', 'customer', 'sent', 4000, 4000, 're_2fS4P9W2S7CV');

insert into gift_entries (gift_card_id, kind, amount, order_id) values
  (2, 'load', 3000, null),
  (2, 'spend', -3000, 'BO-3TN3SB6XND'),
  (2, 'release', 3000, 'BO-3TN3SB6XND'),
  (5, 'load', 5000, null),
  (5, 'spend', -5000, 'BO-3T9WWC7QZC'),
  (6, 'load', 4000, null),
  (6, 'spend', -4000, 'BO-7XTCNMTGK8'),
  (6, 'release', 4000, 'BO-7XTCNMTGK8'),
  (6, 'spend', -3500, 'BO-QYWYDN5K55'),
  (7, 'load', 5000, null),
  (10, 'load', 2500, null),
  (10, 'spend', -2500, 'BO-WVZ9MC9GW9'),
  (10, 'release', 2500, 'BO-WVZ9MC9GW9'),
  (11, 'load', 2500, null);

update orders set held_until = created_at + interval '2 hours' where session_id is not null;
update orders set paid_at = created_at + interval '5 minutes' where status = 'paid' and paid_at is null;
update orders set share_paid_at = paid_at where share_sent > 0;
update seats set order_id = orders.id from orders where seats.id = any(orders.seat_ids) and orders.status in ('pending', 'clearing');
update seats set order_id = tickets.order_id from tickets where tickets.seat_id = seats.id and tickets.voided_at is null;

select setval('organisers_id_seq', 2), setval('venues_id_seq', 2), setval('shows_id_seq', 7), setval('seats_id_seq', 7000),
  setval('customers_id_seq', 200), setval('gift_cards_id_seq', 20), setval('refunds_id_seq', 100);
