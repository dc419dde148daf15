//! Answers inside `stack!`: the packages, their forms and the forms' arguments.

use spicekit_lexical::{Delimiter, TokenKind, tokens};
use spicekit_sdk::ValueKind;
use spicekit_source::{ItemId, ModuleId};
use spicekit_stack::{Manifest, ManifestForm};

use super::{
    Answer, Completion, CompletionKind, QueryKind, Question,
    arguments::{self, Callable},
    cursor::{Cursor, Group, trailing_path},
    imports, values,
};
use crate::{Parameter, context::Context, literal};

/// `groups` are the macro's input, the Stack's body, an `install` block and a form's arguments.
pub(super) fn answer(
    question: &Question<'_>,
    cursor: &Cursor<'_>,
    groups: &[Group],
    module: ModuleId,
) -> Option<Answer> {
    let (context, kind) = (question.context, question.query.kind);
    let [_, body, inner @ ..] = groups else {
        return None;
    };
    let Some((block, inner)) = inner.split_first() else {
        let follows_install = body.tokens.last()?.text(cursor.text) == "install";
        return (follows_install && kind == QueryKind::Completion)
            .then(|| Answer::Completions(packages(context, cursor, module)));
    };
    let path = imports::path_of(&cursor.text[trailing_path(&body.tokens)?]);
    let program = context.program;
    let constant = program.manifest_in(program.resolve_module(module, &path)?)?;
    let manifest: Manifest = literal::decode(context, constant, &[])?;
    let name = match (block.pieces(b';').last()?, inner) {
        ([], []) if kind == QueryKind::Completion && !cursor.is_in_string => {
            let forms = manifest.forms.iter().map(|form| {
                Completion::new(CompletionKind::Form, &form.name, cursor.word.clone())
                    .described(&manifest.id, &callable(form).describe())
            });
            return Some(Answer::Completions(forms.collect()));
        }
        ([], []) => &cursor.text[cursor.word.clone()],
        ([name], [_, ..]) => name.text(cursor.text),
        _ => return None,
    };
    let form = manifest.forms.iter().find(|form| form.name == name)?;
    match (kind, inner) {
        (QueryKind::Definition, []) => Some(question.places([&context.name_site(constant)])),
        _ => arguments::answer(kind, cursor, inner, &callable(form), |parameter| {
            let references = form.references.iter();
            let references = references.filter(|reference| reference.argument == parameter.name);
            references
                .flat_map(|reference| names_given(&cursor.text[block.start..], &reference.form))
                .filter_map(|name| arguments::value(cursor, ValueKind::Word, name))
                .collect()
        }),
    }
}

fn callable(form: &ManifestForm) -> Callable {
    let own_name = form.named.then(|| Parameter {
        name: "<name>".to_owned(),
        about: "What the application calls it.".to_owned(),
        kind: ValueKind::Word,
        required: true,
        positional: true,
        ..Parameter::default()
    });
    let parameters = form.arguments.iter().map(|argument| Parameter {
        name: argument.name.clone(),
        about: argument.about.clone(),
        kind: argument.kind,
        many: argument.many,
        required: argument.required,
        positional: argument.positional,
        allowed: argument.allowed.clone(),
    });
    Callable {
        name: form.name.clone(),
        documentation: form.about.clone(),
        parameters: own_name.into_iter().chain(parameters).collect(),
    }
}

/// The names that the uses of a form are given, in the block that `text` starts inside of.
fn names_given<'a>(text: &'a str, form: &str) -> Vec<&'a str> {
    let block = tokens(text).take_while(|token| token.kind != TokenKind::Close(Delimiter::Brace));
    let block = Vec::from_iter(block);
    let uses = block.windows(3).filter(|written| {
        written[0].text(text) == form
            && written[1].kind == TokenKind::Open(Delimiter::Parenthesis)
            && written[2].kind == TokenKind::Identifier
    });
    uses.map(|written| written[2].text(text)).collect()
}

/// The crates and modules with a manifest that can be named at the cursor.
fn packages(context: &Context<'_>, cursor: &Cursor<'_>, module: ModuleId) -> Vec<Completion> {
    let program = context.program;
    let offer = |name: &str, constant: ItemId| {
        let docs = &program.module(program.module_of(constant)).docs;
        Completion::new(CompletionKind::Module, name, cursor.word.clone())
            .described("package", docs)
    };
    let in_scope = imports::names_at(program, cursor, module);
    let modules = in_scope
        .iter()
        .filter_map(|(name, path)| Some((name, program.resolve_module(module, path)?)));
    let dependencies = &program
        .graph()
        .get(program.module(module).krate)
        .dependencies;
    let crates = dependencies
        .iter()
        .filter(|other| cursor.qualifier().is_none() && values::is_related(program, other.id))
        .map(|other| (&other.name, program.root(other.id)));
    modules
        .chain(crates)
        .filter_map(|(name, package)| Some(offer(name, program.manifest_in(package)?)))
        .collect()
}
