"""What a design needs a cluster to hold, beside its workers."""
