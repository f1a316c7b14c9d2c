//! What the target-independent passes may ask of a processor.
