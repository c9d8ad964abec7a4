// Staff may have changed the prices of a lapsed order's seats. The old ones are lost then, so the total is split evenly.
const { sum } = require("../money");

function pricedAsPaid(order, seats) {
  if (sum(seats, (seat) => seat.price) === order.total) return seats;
  return seats.map((seat, index) => ({ ...seat, price: Math.floor((order.total + index) / seats.length) }));
}

module.exports = { pricedAsPaid };
