"""From images to local descriptors: backbones, the autoencoder and the cache."""
