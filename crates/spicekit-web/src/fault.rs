//! A refused value of a request, and the problem that names it.

use axum::http::StatusCode;
use serde_json::{Value, json};
use serde_path_to_error::Segment;

use crate::{Problem, wording};

/// The part of a request that a value came from.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    Path,
    Query,
    Form,
    Json,
}

pub(crate) struct Fault {
    /// The keys and indices that lead to the value. None if the whole is at fault.
    pub(crate) steps: Vec<String>,
    pub(crate) detail: String,
}

impl Fault {
    pub(crate) fn from_serde(message: &str, path: Option<&serde_path_to_error::Path>) -> Self {
        let steps = path
            .into_iter()
            .flatten()
            .filter_map(|segment| match segment {
                Segment::Seq { index } => Some(index.to_string()),
                Segment::Map { key } | Segment::Enum { variant: key } => Some(key.clone()),
                Segment::Unknown => None,
            });
        // Serde reports these at the object that has, or lacks, the field.
        let field = ["missing field `", "duplicate field `"]
            .iter()
            .find_map(|opening| message.strip_prefix(opening)?.strip_suffix('`'));
        Self {
            steps: steps.chain(field.map(str::to_owned)).collect(),
            detail: wording::for_client(message),
        }
    }

    fn pointer(&self) -> String {
        let escape = |step: &String| format!("/{}", step.replace('~', "~0").replace('/', "~1"));
        self.steps.iter().map(escape).collect()
    }
}

impl Source {
    /// For a value that is not of its type. In a URL, that is text that does not parse.
    pub(crate) fn misfit(self, fault: Fault) -> Problem {
        let status = match self {
            Self::Path | Self::Query => StatusCode::BAD_REQUEST,
            Self::Form | Self::Json => StatusCode::UNPROCESSABLE_ENTITY,
        };
        self.problem(status, &[fault])
    }

    /// The detail tells of the first fault, and `errors` lists them all.
    pub(crate) fn problem(self, status: StatusCode, faults: &[Fault]) -> Problem {
        let errors: Vec<_> = faults.iter().map(|fault| self.entry(fault)).collect();
        let problem = Problem::new(status).with("errors", errors);
        match faults.first() {
            Some(first) => {
                problem.with_detail(format!("{}: {}", self.opening(first), first.detail))
            }
            None => problem,
        }
    }

    fn opening(self, fault: &Fault) -> String {
        let (whole, part) = match self {
            Self::Json if fault.steps.is_empty() => return "the body is not valid".to_owned(),
            Self::Json => return format!("the body is not valid at `{}`", fault.pointer()),
            Self::Path => ("path", "parameter"),
            Self::Query => ("query", "parameter"),
            Self::Form => ("form", "field"),
        };
        match fault.steps.first() {
            Some(name) => format!("the {whole} {part} `{name}` is not valid"),
            None => format!("the {whole} is not valid"),
        }
    }

    fn entry(self, fault: &Fault) -> Value {
        match (self, fault.steps.first()) {
            (Self::Json, _) => json!({ "detail": fault.detail, "pointer": fault.pointer() }),
            (_, Some(name)) => json!({ "detail": fault.detail, "parameter": name }),
            (_, None) => json!({ "detail": fault.detail }),
        }
    }
}
