"""One reader per version of the model file. A released reader is never removed, and borrows no size from elsewhere."""
