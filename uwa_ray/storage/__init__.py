"""Where stores and models are kept, on a disk or on S3, and who may write there."""
