"""Real parts to test against, all on this machine: a Ray cluster, an S3 server and faults."""
