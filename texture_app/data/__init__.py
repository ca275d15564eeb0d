"""Images, collections, label sheets, splits, leaf windows and the demo."""
