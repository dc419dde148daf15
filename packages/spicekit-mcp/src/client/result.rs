//! What a server answers, as text of a bounded size.

use rmcp::model::{CallToolResult, ContentBlock, ProgressNotificationParam, ResourceContents};
use spicekit::agent::ToolResult;

const MOST_RESULT_BYTES: usize = 256 * 1024;

pub(super) fn read(answer: CallToolResult) -> ToolResult {
    // A server that gives both is meant to repeat the structured content as text.
    let has_text = answer
        .content
        .iter()
        .any(|it| matches!(it, ContentBlock::Text(_)));
    let structured = answer
        .structured_content
        .filter(|_| !has_text)
        .map(|it| it.to_string());
    let blocks: Vec<_> = structured
        .into_iter()
        .chain(answer.content.into_iter().map(text))
        .collect();
    let content = bounded(blocks.join("\n"));
    match answer.is_error {
        Some(true) => ToolResult::problem(content),
        _ => ToolResult::text(content),
    }
}

fn text(block: ContentBlock) -> String {
    match block {
        ContentBlock::Text(block) => block.text,
        ContentBlock::Image(image) => format!("[{} content, not shown]", image.mime_type),
        ContentBlock::Audio(audio) => format!("[{} content, not shown]", audio.mime_type),
        ContentBlock::ResourceLink(link) => format!("[a link to {}]", link.uri),
        ContentBlock::Resource(embedded) => match embedded.resource {
            ResourceContents::TextResourceContents { text, .. } => text,
            _ => "[a binary resource, not shown]".to_owned(),
        },
        _ => "[content of an unknown kind, not shown]".to_owned(),
    }
}

pub(super) fn bounded(mut text: String) -> String {
    let (whole, kept) = (text.len(), text.floor_char_boundary(MOST_RESULT_BYTES));
    if kept < whole {
        text.truncate(kept);
        text += &format!("\n[cut: these are the first {kept} of {whole} bytes]");
    }
    text
}

pub(super) fn progress(step: ProgressNotificationParam) -> String {
    match (step.message, step.total) {
        (Some(message), _) => message[..message.floor_char_boundary(1024)].to_owned(),
        (None, Some(total)) => format!("{} of {total}", step.progress),
        (None, None) => step.progress.to_string(),
    }
}
