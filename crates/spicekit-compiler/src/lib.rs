//! The Spicekit compiler: annotations in, a checked model and a generation plan out.
