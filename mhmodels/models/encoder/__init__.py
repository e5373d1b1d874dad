"""The note encoder. It takes text and gives arrays, and needs only torch, transformers and numpy."""
