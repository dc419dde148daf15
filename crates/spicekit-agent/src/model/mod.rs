//! Models, and the messages that they exchange.
