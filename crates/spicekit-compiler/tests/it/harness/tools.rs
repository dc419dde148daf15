//! A tool host that starts nothing. The name of a tool or a handler says how it behaves.

use spicekit_compiler::{ToolFailure, ToolFailureKind, ToolHost, ToolRequest};
use spicekit_sdk::{
    Kind,
    tool::{
        Answer, Compiled, Contribution, Diagnostic, Forms, Usage,
        protocol::{HandlerDescription, HandlerKind},
    },
};

pub(crate) struct ScriptedHost;

impl ToolHost for ScriptedHost {
    fn describe(&self, request: &ToolRequest<'_>) -> Result<Vec<HandlerDescription>, ToolFailure> {
        if request.tool.name == "unbuildable" {
            return Err(ToolFailure {
                output: "error: expected item, found `}`".to_owned(),
                ..ToolFailure::new(ToolFailureKind::Build, "Cargo failed")
            });
        }
        let annotations = [
            "page", "offer", "echo", "object", "panic", "hang", "misfit", "provide",
        ];
        let annotations = annotations.map(|name| (name, HandlerKind::Annotation));
        let handlers = annotations
            .into_iter()
            .chain(["count", "measure"].map(|name| (name, HandlerKind::Forms)));
        let described = handlers.map(|(name, kind)| HandlerDescription {
            name: name.to_owned(),
            kind,
            symbol: format!("scripted::{name}"),
        });
        Ok(described.collect())
    }

    fn analyze(
        &self,
        _: &ToolRequest<'_>,
        handler: &str,
        usage: &Usage,
    ) -> Result<Answer, ToolFailure> {
        let route = Contribution::new(Kind::Route).with("method", "GET");
        Ok(match handler {
            "page" => route
                .with("path", format!("/{}", usage.target.name.replace('_', "-")))
                .into(),
            "offer" => Contribution::new(Kind::BeanMetadata)
                .with("implements", usage.text("as").unwrap_or("Absent"))
                .into(),
            "echo" => Diagnostic::warning(serde_json::to_string(usage).unwrap())
                .help("read it")
                .into(),
            "object" => vec![
                Diagnostic::error("the level is too high")
                    .at_argument("level")
                    .help("lower it"),
                Diagnostic::warning("a password is logged")
                    .at_member("password")
                    .help("rename it"),
                Diagnostic::error("this is nowhere")
                    .at_member("absent")
                    .help("look again"),
            ]
            .into(),
            "misfit" => route.with("verb", "GET").into(),
            "provide" => Contribution::new(Kind::Provider).into(),
            "panic" => {
                return Err(ToolFailure::new(
                    ToolFailureKind::Handler,
                    "it panicked: boom",
                ));
            }
            _ => {
                return Err(ToolFailure::new(
                    ToolFailureKind::Process,
                    "it did not answer within 10s",
                ));
            }
        })
    }

    /// Gives the length of the forms' JSON.
    fn compile(
        &self,
        _: &ToolRequest<'_>,
        handler: &str,
        forms: &Forms,
    ) -> Result<Compiled, ToolFailure> {
        if handler == "measure" {
            return Ok(serde_json::json!({ "share": 0.5 }).into());
        }
        Ok(serde_json::json!({ "length": forms.values.to_string().len() }).into())
    }
}
