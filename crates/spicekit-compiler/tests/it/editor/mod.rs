//! An editor's questions. In the texts, `§` is the cursor.

mod annotations;
mod navigation;
mod packages;
mod settings;
mod typing;

use spicekit_compiler::{
    Request,
    editor::{Answer, Completion, Query, QueryKind},
};

use crate::harness::project::Project;

const SHOP: &str = r#"--- package shop depends=audit,models tools=audit
--- src/edited.rs
--- src/mail.rs
use std::sync::Arc;
/// Sends mail.
pub trait Mailer: Send + Sync {}
pub trait Store<T>: Send + Sync {}
#[spicekit::component(implements(Mailer), qualifier = "fast", primary)]
pub struct Smtp;
impl Mailer for Smtp {}
#[spicekit::component(implements(Mailer), qualifier = "slow")]
pub struct Pigeon;
impl Mailer for Pigeon {}
#[spicekit::component(qualifier = "utc")]
pub struct Clock;
#[spicekit::component]
pub struct Receipts { mailer: Arc<dyn Mailer> }
#[spicekit::config(prefix = "payments")]
pub struct Payments {
    /// How often to try.
    #[setting(default = 3)]
    pub most_attempts: u32,
    #[setting(default = "hunter2")]
    pub api_key: spicekit::Secret<String>,
}
--- src/stock.rs
spicekit::module! {}
pub mod ports { spicekit::named_interface!("read-only"); }
--- package audit registry
--- src/lib.rs
use spicekit::sdk::*;
pub use spicekit::inert as offer;
/// Offers a bean to the auditors.
pub const OFFER: Definition = Definition {
    targets: &[Target::Struct],
    arguments: &[
        Argument { name: "as", kind: ValueKind::Trait, ..Argument::DEFAULT },
        Argument { name: "level", about: "How much.", allowed: &["low", "high"], ..Argument::DEFAULT },
    ],
    handler: Some(Handler { tool: "audit", name: "offer" }),
    ..Definition::DEFAULT
};
--- package models registry
--- src/lib.rs
use spicekit::stack::*;
pub const PACKAGE: Package = Package { id: "models", version: "0.1.0", forms: &[PROVIDER, MODEL], ..Package::DEFAULT };
const PROVIDER: Form = Form { name: "provider", named: true, repeatable: true, ..Form::DEFAULT };
const MODEL: Form = Form {
    name: "model",
    about: "A model to call.",
    named: true,
    arguments: &[
        Argument { name: "provider", kind: ValueKind::Word, ..Argument::DEFAULT },
        Argument { name: "id", required: true, ..Argument::DEFAULT },
    ],
    references: &[Reference { argument: "provider", form: "provider" }],
    ..Form::DEFAULT
};
"#;

/// A project with one file open.
struct Editor {
    project: Project,
    file: &'static str,
    request: Request,
}

impl Editor {
    fn on(file: &'static str) -> Self {
        Self {
            project: Project::new(SHOP),
            file,
            request: Request::default(),
        }
    }

    fn new() -> Self {
        Self::on("shop/src/edited.rs")
    }

    fn ask(&self, kind: QueryKind, marked: &str) -> Answer {
        let (path, mut request) = (self.project.root().join(self.file), self.request.clone());
        let text = marked.replace('§', "");
        request.overlays.insert(path.clone(), text).unwrap();
        let offset = marked.find('§').unwrap();
        self.project.query(&request, &Query { path, offset, kind })
    }

    fn completions(&self, marked: &str) -> Vec<Completion> {
        match self.ask(QueryKind::Completion, marked) {
            Answer::Completions(completions) => completions,
            Answer::Nothing => Vec::new(),
            other => panic!("{other:?}"),
        }
    }

    fn labels(&self, marked: &str) -> Vec<String> {
        let completions = self.completions(marked).into_iter();
        completions.map(|completion| completion.label).collect()
    }

    /// The text once the completion with this label is accepted.
    fn accept(&self, marked: &str, label: &str) -> String {
        let completions = self.completions(marked);
        let chosen = completions.iter().find(|offered| offered.label == label);
        let chosen = chosen.unwrap_or_else(|| panic!("no `{label}` in {:?}", self.labels(marked)));
        let mut text = marked.replace('§', "");
        text.replace_range(chosen.range.clone(), &chosen.text);
        for edit in &chosen.additional_edits {
            text.replace_range(edit.range.clone(), &edit.text);
        }
        text
    }

    fn hover(&self, marked: &str) -> String {
        match self.ask(QueryKind::Hover, marked) {
            Answer::Hover { markdown, .. } => markdown,
            other => panic!("{other:?}"),
        }
    }

    /// The label, and the part of it that is active.
    fn signature(&self, marked: &str) -> (String, Option<String>) {
        match self.ask(QueryKind::Signature, marked) {
            Answer::Signature {
                label,
                parameters,
                active,
                ..
            } => {
                let active = active.map(|index| label[parameters[index].clone()].to_owned());
                (label, active)
            }
            other => panic!("{other:?}"),
        }
    }

    /// Each place as its file's name and its text.
    fn places(&self, kind: QueryKind, marked: &str) -> Vec<String> {
        let Answer::Places(places) = self.ask(kind, marked) else {
            return Vec::new();
        };
        let described = places.into_iter().map(|place| {
            let file = place.path.file_name().unwrap().to_string_lossy();
            format!("{file}: {}", &place.text[place.range])
        });
        described.collect()
    }
}
