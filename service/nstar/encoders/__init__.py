"""Pre-trained models that turn texts and images into vectors, on the CPU."""
