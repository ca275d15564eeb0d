"""Held-out answers, and everything that is measured from them."""
