"""A module for each family of formats. Each gives a file's pages, decoded on demand."""
