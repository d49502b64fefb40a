"""Where stores lie, on a disk or on S3, and how they are written without loss."""
