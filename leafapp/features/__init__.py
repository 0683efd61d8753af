"""What classifiers read of a leaf. Frozen: a model saved without its leaves can never be refitted."""

VERSION = 1
