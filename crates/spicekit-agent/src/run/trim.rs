//! Sending less than the whole history.

use std::borrow::Cow;

use crate::Message;

/// Chooses how much of a long history the model is sent. The journal keeps all of it.
pub trait Trim: Send + Sync + 'static {
    /// The index of the first message to send. See [`trim_history`] for what is sent besides.
    fn keep_from(&self, messages: &[Message]) -> usize;
}

impl<F: Fn(&[Message]) -> usize + Send + Sync + 'static> Trim for F {
    fn keep_from(&self, messages: &[Message]) -> usize {
        self(messages)
    }
}

/// Keeps this many of the latest messages.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct KeepLast(pub usize);

impl Trim for KeepLast {
    fn keep_from(&self, messages: &[Message]) -> usize {
        messages.len().saturating_sub(self.0)
    }
}

/// The history from `first` on, widened until it is valid: it is not empty, each result has its
/// call, and it begins with the prompt that led to what follows.
pub fn trim_history(messages: &[Message], first: usize) -> Cow<'_, [Message]> {
    let candidates = &messages[..messages.len().min(first.saturating_add(1))];
    let latest = |is: fn(&Message) -> bool| candidates.iter().rposition(is).unwrap_or(0);
    let first = latest(|message| !matches!(message, Message::Tool { .. }));
    let prompt = latest(|message| matches!(message, Message::User(_)));
    if first <= prompt + 1 {
        return Cow::Borrowed(&messages[prompt..]);
    }
    Cow::Owned([&messages[prompt..=prompt], &messages[first..]].concat())
}
