// The jobs that are about one order, gift card or show. handlers.js says what each does.
const { enqueue } = require("./queue");

const queuePaymentCheck = (db, orderId) => enqueue(db, "order.payment", { orderId }, orderId);
const queueClosing = (db, orderId) => enqueue(db, "order.close", { orderId }, orderId);
const queueSettlement = (db, orderId) => enqueue(db, "order.settle", { orderId }, orderId);
const queueGiftCheck = (db, cardId) => enqueue(db, "gift.check", { cardId }, String(cardId));
const queueWaitingList = (db, showId) => enqueue(db, "show.waiting_list", { showId }, String(showId));
const queueAnnouncement = (db, showId) => enqueue(db, "show.announce", { showId }, String(showId));

module.exports = {
  queueAnnouncement,
  queueClosing,
  queueGiftCheck,
  queuePaymentCheck,
  queueSettlement,
  queueWaitingList,
};
