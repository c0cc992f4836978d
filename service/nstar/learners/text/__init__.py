"""The learners for text and vectors: `words` and `embeddings`."""
