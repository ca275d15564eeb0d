"""Drawn pictures of leaves, from which alone the finder learns."""
