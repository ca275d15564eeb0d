"""Names that people give: their store, their history, and what they mean."""
