"""What the models of notes share: sentences, negation words and TF-IDF."""
