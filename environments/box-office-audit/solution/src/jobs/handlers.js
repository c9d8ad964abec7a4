// Any of these may run more than once for the same job.
const { announceShow } = require("../audience/follows");
const { offerFreeSeats } = require("../audience/waitingList");
const { checkPurchase } = require("../gifts/purchases");
const { deliver } = require("../mail/transport");
const { checkPayment, closeOrder } = require("../orders/checkout");
const { settleOrder } = require("../orders/settlement");

module.exports = {
  "order.payment": (db, { orderId }) => checkPayment(db, orderId),
  "order.close": (db, { orderId }) => closeOrder(db, orderId),
  "order.settle": (db, { orderId }) => settleOrder(db, orderId),
  "gift.check": (db, { cardId }) => checkPurchase(db, cardId),
  "show.waiting_list": (db, { showId }) => offerFreeSeats(db, showId),
  "show.announce": (db, { showId }) => announceShow(db, showId),
  "mail.send": (db, message) => deliver(message),
};
