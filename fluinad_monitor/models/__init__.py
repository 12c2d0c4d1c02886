"""What is learned from text: language model, word vectors, LSI and the optional encoder."""
