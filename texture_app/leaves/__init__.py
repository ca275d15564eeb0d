"""Finding leaves on a page, cutting them out or into windows, and measuring them."""
