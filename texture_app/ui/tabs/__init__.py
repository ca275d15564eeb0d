"""One module a tab. Each lists its panels, from the top down, in `PANELS`."""
