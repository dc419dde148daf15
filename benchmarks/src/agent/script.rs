//! The work that both frameworks are given.
//!
//! In a tool round, the model gives the answer only once the history ends with the right sum. So
//! checking the answer also checks that the tool ran, with its arguments, and that its result
//! reached the model.

use std::str::FromStr;

use anyhow::{Error, Result, bail, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

pub(super) const INSTRUCTIONS: &str = "You do sums.";
pub(super) const PROMPT: &str = "What is 19 and 23?";
pub(super) const TOOL: &str = "add";
pub(super) const TOOL_DESCRIPTION: &str = "Adds two numbers.";
pub(super) const CALL_ID: &str = "call_1";
pub(super) const SUM: &str = "42";
pub(super) const ANSWER: &str = "The sum is 42.";
pub(super) const WRONG_SUM: &str = "The tool gave a wrong sum.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Work {
    /// One turn, by an agent with no tools.
    Text,
    /// A turn that calls a tool, the call, and a turn that answers.
    Tool,
}

#[derive(Clone, Copy)]
pub(crate) enum Delivery {
    /// The caller waits for the answer.
    Awaited,
    /// The caller also receives all that the run streams.
    Streamed,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Terms {
    left: i64,
    right: i64,
}

impl Terms {
    pub(super) fn sum(&self) -> String {
        (self.left + self.right).to_string()
    }
}

pub(super) fn arguments() -> Value {
    json!({ "left": 19, "right": 23 })
}

pub(super) fn check_answer(answer: &str) -> Result<()> {
    ensure!(answer == ANSWER, "the answer is {answer:?}");
    Ok(())
}

/// What a caller has received of a streamed run.
#[derive(Default)]
pub(super) struct Received {
    pub(super) text: String,
    pub(super) tool_results: usize,
}

impl Received {
    pub(super) fn check(&self, work: Work) -> Result<()> {
        ensure!(
            self.tool_results == usize::from(work == Work::Tool),
            "the stream told of {} tool results",
            self.tool_results
        );
        check_answer(&self.text)
    }
}

impl FromStr for Work {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "text" => Ok(Self::Text),
            "tool" => Ok(Self::Tool),
            _ => bail!("the work is `text` or `tool`, not {name:?}"),
        }
    }
}

impl FromStr for Delivery {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "awaited" => Ok(Self::Awaited),
            "streamed" => Ok(Self::Streamed),
            _ => bail!("the delivery is `awaited` or `streamed`, not {name:?}"),
        }
    }
}
