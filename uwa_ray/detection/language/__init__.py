"""The language stage: evidence goes into a pretrained model, which weighs it and words it."""
