//! What one run may spend.

use serde::{Deserialize, Serialize};

/// What one run may spend. A run keeps the limits that it started with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[must_use]
pub struct Limits {
    /// Requests to the model.
    pub turns: usize,
    /// Tool calls.
    pub calls: usize,
    /// Read-only calls that run together.
    pub concurrent_calls: usize,
    /// Input and output tokens, over all turns.
    pub tokens: Option<u64>,
    /// Tokens in one reply.
    pub output_tokens: Option<u64>,
    /// Bytes in the prompt, in one reply, and in one result.
    pub payload_bytes: usize,
    /// How often the model may correct an answer that is not of the wanted type.
    pub corrections: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            turns: 32,
            calls: 256,
            concurrent_calls: 16,
            tokens: None,
            output_tokens: None,
            payload_bytes: 1 << 20,
            corrections: 2,
        }
    }
}

impl Limits {
    /// Sets the number of requests to the model.
    pub fn turns(self, turns: usize) -> Self {
        Self { turns, ..self }
    }

    /// Sets the number of tool calls.
    pub fn calls(self, calls: usize) -> Self {
        Self { calls, ..self }
    }

    /// Sets how many read-only calls run together.
    pub fn concurrent_calls(mut self, calls: usize) -> Self {
        self.concurrent_calls = calls;
        self
    }

    /// Sets the tokens of the whole run.
    pub fn tokens(mut self, tokens: u64) -> Self {
        self.tokens = Some(tokens);
        self
    }

    /// Sets the tokens of one reply.
    pub fn output_tokens(mut self, tokens: u64) -> Self {
        self.output_tokens = Some(tokens);
        self
    }

    /// Sets the size of the prompt, of one reply and of one result.
    pub fn payload_bytes(mut self, bytes: usize) -> Self {
        self.payload_bytes = bytes;
        self
    }

    /// Sets how often the model may correct a typed answer.
    pub fn corrections(mut self, corrections: usize) -> Self {
        self.corrections = corrections;
        self
    }
}
