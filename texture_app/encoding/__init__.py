"""From local descriptors to vectors, and from vectors to scores. Arrays only."""
