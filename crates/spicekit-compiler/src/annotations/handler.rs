//! Shows one use of an annotation to its handler, and checks what comes back.

use spicekit_sdk::{
    HandlerId, Target,
    tool::{self, Member, Usage, protocol::HandlerKind},
};
use spicekit_source::{
    ItemId,
    syntax::{ItemKind, Name, Span, TypeSyntax},
};

use super::{
    arguments::{Entry, Value, Values},
    contribution,
    descriptor::Resolved,
};
use crate::{context::Context, site::Site, tools};

/// An annotation whose target and arguments fit its descriptor.
pub(super) struct CheckedUse<'a> {
    pub(super) annotation: &'a Resolved,
    pub(super) item: ItemId,
    pub(super) target: Target,
    pub(super) arguments: &'a Values,
    pub(super) site: &'a Site,
}

/// The handler's contributions, or `None` if it, or its answer, is at fault.
pub(super) fn ask(
    context: &Context<'_>,
    handler: &HandlerId,
    checked: &CheckedUse<'_>,
) -> Option<Vec<(spicekit_sdk::Kind, Values)>> {
    let site = checked.site;
    let members = members(context, checked.item);
    let mut usage = Usage::new(view(context, checked, &members));
    for (name, entries) in &checked.arguments.0 {
        let values = entries.iter().map(|entry| portable(&entry.value));
        usage.arguments.insert(name.clone(), values.collect());
    }
    let answer = context.ask_tool(handler, HandlerKind::Annotation, site, |host, request| {
        host.analyze(request, &handler.name, &usage)
    })?;
    context.report_findings(handler, answer.diagnostics, |finding| {
        let argument = finding
            .argument
            .as_ref()
            .and_then(|name| checked.arguments.span(name));
        let member = members
            .iter()
            .find(|(member, _)| Some(&member.name) == finding.member.as_ref());
        site.with(
            argument
                .or(member.map(|(_, span)| *span))
                .unwrap_or(site.span),
        )
    })?;
    let conformed =
        answer
            .contributions
            .into_iter()
            .map(|tool::Contribution { kind, fields, .. }| {
                checked.annotation.may_contribute(kind)?;
                let mut values = Values::default();
                for (name, given) in fields {
                    let entries = given.into_iter().map(|value| entry(value, checked));
                    values.0.insert(name, entries.collect::<Result<_, _>>()?);
                }
                Ok((kind, contribution::conform(kind, checked.target, values)?))
            });
    match conformed.collect::<Result<_, String>>() {
        Ok(contributions) => Some(contributions),
        Err(reason) => {
            let message = format!(
                "{} gave a faulty contribution: {reason}",
                tools::phrase(handler)
            );
            context.reject(
                tools::FAILED
                    .error(site, message)
                    .help(tools::blame(handler)),
            )
        }
    }
}

fn portable(value: &Value) -> tool::Value {
    match value {
        Value::Flag(flag) => (*flag).into(),
        Value::Integer(number) => (*number).into(),
        Value::Text(text) => text.as_str().into(),
        Value::Path(path) => path.to_string().into(),
    }
}

/// A text that the handler passed on from an argument keeps its position, for later diagnostics.
fn entry(value: tool::Value, checked: &CheckedUse<'_>) -> Result<Entry, String> {
    let mut written = checked.arguments.0.values().flatten();
    let origin = written.find(|entry| portable(&entry.value) == value);
    let (value, origin) = match value {
        tool::Value::Flag(flag) => (Value::Flag(flag), None),
        tool::Value::Integer(number) => (Value::Integer(number), None),
        tool::Value::Text(text) => (Value::Text(text), origin),
        other => return Err(format!("no field takes `{other:?}`")),
    };
    Ok(Entry {
        value,
        span: origin.map_or(checked.site.span, |entry| entry.span),
    })
}

fn view(context: &Context<'_>, checked: &CheckedUse<'_>, members: &[(Member, Span)]) -> tool::Item {
    let (program, id) = (context.program, checked.item);
    let item = program.item(id);
    let name_of = |id| match &program.item(id).kind {
        ItemKind::Impl(block) => block.self_type.to_string(),
        _ => program.item(id).name.text.to_string(),
    };
    let members = members.iter().map(|(member, _)| member.clone()).collect();
    let mut view = tool::Item::new(checked.target, name_of(id));
    view.symbol = program.symbol(id).id();
    view.module = program.module(program.module_of(id)).path.clone();
    view.docs = item.docs.clone();
    view.owner = program.parent(id).map(name_of);
    match &item.kind {
        ItemKind::Function(signature) => {
            view.is_async = signature.is_async;
            view.receiver = signature
                .receiver
                .as_ref()
                .map(|receiver| receiver_text(&receiver.kind));
            view.parameters = members;
            view.output = signature.output.as_ref().map(ToString::to_string);
        }
        ItemKind::Enum(variants) => {
            view.variants = variants
                .iter()
                .map(|variant| variant.name.text.to_string())
                .collect();
        }
        _ => view.fields = members,
    }
    view
}

fn receiver_text(kind: &spicekit_source::syntax::ReceiverKind) -> String {
    use spicekit_source::syntax::ReceiverKind::{Mutable, Shared, Typed, Value};
    match kind {
        Shared => "&self".to_owned(),
        Mutable => "&mut self".to_owned(),
        Value => "self".to_owned(),
        Typed(ty) => format!("self: {ty}"),
    }
}

/// A function's parameters or a struct's fields, and where each is written.
fn members(context: &Context<'_>, item: ItemId) -> Vec<(Member, Span)> {
    let member = |index: usize, name: &Option<Name>, ty: &TypeSyntax| {
        let name = name
            .as_ref()
            .map_or(index.to_string(), |name| name.text.to_string());
        Member::new(name, ty.to_string())
    };
    match &context.program.item(item).kind {
        ItemKind::Function(signature) => (signature.parameters.iter().enumerate())
            .map(|(index, parameter)| {
                (
                    member(index, &parameter.name, &parameter.ty),
                    parameter.span,
                )
            })
            .collect(),
        ItemKind::Struct(fields) => (fields.fields.iter().enumerate())
            .map(|(index, field)| {
                let mut member = member(index, &field.name, &field.ty);
                member.docs = field.docs.clone();
                (member, field.span)
            })
            .collect(),
        _ => Vec::new(),
    }
}
