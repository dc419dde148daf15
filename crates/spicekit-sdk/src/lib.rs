//! Descriptors that declare Spicekit annotations.
