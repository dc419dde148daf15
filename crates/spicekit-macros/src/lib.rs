//! The attributes and the staleness guard of Spicekit.
