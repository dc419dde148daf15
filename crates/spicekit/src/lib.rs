//! A compile-time application platform: annotate ordinary Rust, get checked, readable wiring.
