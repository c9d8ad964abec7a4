"""What is sold and for how much: products, prices, discounts and shipping rates."""
