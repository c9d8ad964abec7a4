"""Whole customer lives, which no fixed story tells: what may follow what, drawing, shortening and judging them."""
