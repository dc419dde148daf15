//! The compiler's answers about a position, in the protocol's terms.

use gen_lsp_types as lsp;
use serde_json::{Value, json};
use spicekit_compiler::editor::{Answer, Completion, CompletionKind, Place, QueryKind};

use crate::documents::Documents;
use crate::text::Text;

pub(crate) fn query_kind(method: &str) -> Option<QueryKind> {
    Some(match method {
        "textDocument/completion" => QueryKind::Completion,
        "textDocument/hover" => QueryKind::Hover,
        "textDocument/signatureHelp" => QueryKind::Signature,
        "textDocument/definition" => QueryKind::Definition,
        "textDocument/implementation" => QueryKind::Implementation,
        "textDocument/references" => QueryKind::References,
        _ => return None,
    })
}

/// `text` is that of the file that was asked about.
pub(crate) fn translate(answer: Answer, text: &Text<'_>, documents: &Documents) -> Value {
    match answer {
        Answer::Nothing => Value::Null,
        Answer::Completions(completions) => {
            let ranked = completions.into_iter().enumerate();
            ranked
                .map(|(rank, completion)| json!(item(rank, completion, text)))
                .collect()
        }
        Answer::Hover { range, markdown } => json!(lsp::Hover {
            contents: markup(markdown).into(),
            range: Some(text.range(&range)),
        }),
        Answer::Signature {
            label,
            parameters,
            active,
            documentation,
        } => {
            let column = |end| documents.encoding.width(label.get(..end).unwrap_or(&label));
            let parameters = parameters.iter().map(|bytes| lsp::ParameterInformation {
                label: (column(bytes.start), column(bytes.end)).into(),
                documentation: None,
            });
            let parameters: Vec<_> = parameters.collect();
            // An absent index would mean the first parameter; one past the last means none.
            let active = lsp::ActiveParameter::Int(active.unwrap_or(parameters.len()) as u32);
            json!(lsp::SignatureHelp {
                signatures: vec![lsp::SignatureInformation {
                    label,
                    documentation: optional_markup(documentation),
                    parameters: Some(parameters),
                    active_parameter: None,
                }],
                active_signature: Some(0),
                active_parameter: Some(active),
            })
        }
        Answer::Places(places) => {
            let locate = |place: &Place| lsp::Location {
                uri: documents.uri(&place.path),
                range: (documents.index(&place.path, &place.text)).range(&place.range),
            };
            places.iter().map(|place| json!(locate(place))).collect()
        }
    }
}

fn item(rank: usize, completion: Completion, text: &Text<'_>) -> lsp::CompletionItem {
    let additional = completion.additional_edits.iter();
    let additional = additional.map(|edit| text.edit(&edit.range, &edit.text));
    lsp::CompletionItem {
        kind: Some(match completion.kind {
            CompletionKind::Annotation => lsp::CompletionItemKind::Function,
            CompletionKind::Argument => lsp::CompletionItemKind::Field,
            CompletionKind::Value => lsp::CompletionItemKind::Value,
            CompletionKind::Trait => lsp::CompletionItemKind::Interface,
            CompletionKind::Module => lsp::CompletionItemKind::Module,
            CompletionKind::Form => lsp::CompletionItemKind::Keyword,
            CompletionKind::Key => lsp::CompletionItemKind::Property,
        }),
        sort_text: Some(format!("{rank:05}")),
        text_edit: Some(text.edit(&completion.range, &completion.text).into()),
        additional_text_edits: Some(additional.collect()),
        label: completion.label,
        detail: Some(completion.detail).filter(|detail| !detail.is_empty()),
        documentation: optional_markup(completion.documentation),
        ..lsp::CompletionItem::default()
    }
}

fn markup(markdown: String) -> lsp::MarkupContent {
    lsp::MarkupContent::new(lsp::MarkupKind::Markdown, markdown)
}

fn optional_markup(markdown: String) -> Option<lsp::Documentation> {
    (!markdown.is_empty()).then(|| markup(markdown).into())
}
