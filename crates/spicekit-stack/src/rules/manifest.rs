//! The rules that one manifest has to meet by itself.

use std::collections::BTreeSet;

use spicekit_sdk::ValueKind;

use super::meets;
use crate::{
    CONTRACT, Dependency, Fault, FaultKind, FormSettings, Install, Manifest, ManifestForm, Part,
    Provides, SPICEKIT_VERSION, wording,
};

const ID_HELP: &str = "write lower-case ASCII letters, digits, `-` and `_`, starting with a \
    letter; dots may join several such names";
const NAME_HELP: &str = "write lower-case ASCII letters, digits and `_`, starting with a letter";

pub(crate) fn check(index: usize, install: &Install) -> Vec<Fault> {
    let manifest = &install.manifest;
    let package = match manifest.id.as_str() {
        "" => "a package".into(),
        id => format!("`{}`", id.escape_debug()),
    };
    // The other fields of another contract may mean something else, so they are not judged.
    if manifest.contract != CONTRACT {
        return vec![Fault::new(
            FaultKind::UnsupportedContract,
            Part::Manifest("contract", None).of(index),
            format!(
                "{package} is written for version {} of the Stack's contract",
                manifest.contract
            ),
            format!("use a release of it for version {CONTRACT}, which this Spicekit reads"),
        )];
    }
    let mut check = Check {
        index,
        package,
        field: "id",
        entry: None,
        seen: BTreeSet::new(),
        faults: Vec::new(),
    };
    // A legacy id is a Rust path, which the compiler has resolved.
    if !install.legacy || manifest.id.is_empty() {
        check.id("the id", &manifest.id);
    }
    check.field = "version";
    check.version(&manifest.version);
    check.field = "spicekit";
    check.requirement(&manifest.spicekit);
    if meets(SPICEKIT_VERSION, &manifest.spicekit) == Some(false) {
        check.faults.push(Fault::new(
            FaultKind::IncompatibleSpicekit,
            Part::Manifest("spicekit", None).of(index),
            format!(
                "{} needs Spicekit `{}`, and this is {SPICEKIT_VERSION}",
                check.package, manifest.spicekit
            ),
            "change the version of the package, or of Spicekit",
        ));
    }
    check.field = "handler";
    if manifest
        .handler
        .as_ref()
        .is_some_and(|handler| handler.tool.is_empty() || handler.name.is_empty())
    {
        check.invalid(
            "the handler lacks its tool or its name",
            "name a Cargo package and a handler in it",
        );
    }
    lists(&mut check, manifest);
    check.faults
}

fn lists(check: &mut Check, manifest: &Manifest) {
    check.each(
        "provides",
        &manifest.provides,
        |check, provided| match provided {
            Provides::Contract(id, version) => {
                check.unique_id("the contract", id);
                check.version(version);
            }
            Provides::Service(id) => check.unique_id("the service", id),
        },
    );
    check.each("requires", &manifest.requires, Check::dependency);
    check.each("conflicts", &manifest.conflicts, |check, conflict| {
        check.dependency(conflict);
        if manifest.requires.contains(conflict) {
            check.invalid(
                "it conflicts with something that it requires",
                "remove one of the two",
            );
        }
    });
    check.each("operations", &manifest.operations, |check, id| {
        if is_id(id) && !id.contains('.') {
            let problem = format!("the operation `{id}` has no namespace");
            check.invalid(problem, format!("write `{}.{id}`", manifest.id));
        }
        check.unique_id("the operation", id);
    });
    check.each("actions", &manifest.actions, |check, id| {
        if is_id(id) && id.split('.').count() != 2 {
            let problem = format!("the action `{id}` is not a provider and an action");
            check.invalid(problem, "write two names and a dot, as in `jobs.cancel`");
        }
        check.unique_id("the action", id);
    });
    check.each("resources", &manifest.resources, |check, id| {
        check.unique_id("the resource", id)
    });
    check.each(
        "agent_extensions",
        &manifest.agent_extensions,
        |check, name| {
            if name.is_empty() {
                check.invalid(
                    "an agent extension has no name",
                    "write the name of one of its beans",
                );
            }
            check.once("the agent extension", name);
        },
    );
    check.each("forms", &manifest.forms, |check, form| {
        check.form(form, &manifest.forms)
    });
    check.each("metadata", &manifest.metadata, |check, (key, _)| {
        check.once("the key", key)
    });
}

/// Collects the faults of one manifest, at the field and entry that it has got to.
struct Check {
    index: usize,
    package: String,
    field: &'static str,
    entry: Option<usize>,
    seen: BTreeSet<String>,
    faults: Vec<Fault>,
}

impl Check {
    fn each<T>(&mut self, field: &'static str, entries: &[T], check: impl Fn(&mut Self, &T)) {
        self.field = field;
        self.seen.clear();
        for (index, entry) in entries.iter().enumerate() {
            self.entry = Some(index);
            check(self, entry);
        }
    }

    fn invalid(&mut self, problem: impl Into<String>, help: impl Into<String>) {
        self.faults.push(Fault::new(
            FaultKind::InvalidManifest,
            Part::Manifest(self.field, self.entry).of(self.index),
            format!("in the manifest of {}, {}", self.package, problem.into()),
            help,
        ));
    }

    fn malformed(&mut self, what: &str, text: &str, help: &str) {
        match text {
            "" => self.invalid(format!("{what} is empty"), help),
            _ => self.invalid(
                format!("{what} `{}` is malformed", text.escape_debug()),
                help,
            ),
        }
    }

    fn id(&mut self, what: &str, id: &str) {
        if !is_id(id) {
            self.malformed(what, id, ID_HELP);
        }
    }

    fn once(&mut self, what: &str, name: &str) {
        let entry = format!("{what} `{}`", name.escape_debug());
        if !self.seen.insert(entry.clone()) {
            self.invalid(format!("{entry} is listed twice"), "remove one");
        }
    }

    fn unique_id(&mut self, what: &str, id: &str) {
        self.id(what, id);
        self.once(what, id);
    }

    fn version(&mut self, version: &str) {
        if semver::Version::parse(version).is_err() {
            let help = "write three numbers, as in \"1.0.0\", or `env!(\"CARGO_PKG_VERSION\")`";
            self.malformed("the version", version, help);
        }
    }

    fn requirement(&mut self, requirement: &str) {
        if semver::VersionReq::parse(requirement).is_err() {
            let help = "write it as Cargo does: \"^1.2\", \">=1, <3\" or \"*\"";
            self.malformed("the version requirement", requirement, help);
        }
    }

    fn dependency(&mut self, dependency: &Dependency<String>) {
        let (kind, id, versions) = super::relations::parts(dependency);
        self.id(&format!("the {kind}"), id);
        self.requirement(versions);
        // Several ranges of one package can conflict, so only the very same entry is a repeat.
        self.once(
            &format!("the {kind}"),
            format!("{id} {versions}").trim_end_matches(" *"),
        );
    }

    fn form(&mut self, form: &ManifestForm, forms: &[ManifestForm]) {
        let name = form.name.escape_debug();
        if !is_name(&form.name) {
            self.malformed("the form's name", &form.name, NAME_HELP);
        }
        self.once("the form", &form.name);
        if let FormSettings::Under(prefix) = &form.settings {
            self.id("the prefix of settings", prefix);
        }
        let what = format!("`{name}`'s argument");
        let (mut names, mut takes_the_rest) = (BTreeSet::new(), false);
        for argument in &form.arguments {
            let subject = format!("{what} `{}`", argument.name.escape_debug());
            if !is_name(&argument.name) {
                self.malformed(&what, &argument.name, NAME_HELP);
            } else if !names.insert(&argument.name) {
                self.invalid(format!("{subject} is listed twice"), "remove one");
            }
            if matches!(argument.kind, ValueKind::Path | ValueKind::Trait) {
                let problem = format!(
                    "{subject} takes {}, which is not portable data",
                    argument.kind.description()
                );
                self.invalid(
                    problem,
                    "take a string or a bare name, and get code from a bean",
                );
            }
            if !argument.allowed.is_empty()
                && matches!(argument.kind, ValueKind::Flag | ValueKind::Integer)
            {
                self.invalid(
                    format!("{subject} lists allowed values but is not text"),
                    "remove `allowed`",
                );
            }
            if argument.positional && takes_the_rest {
                let problem =
                    format!("{subject} is positional after one that takes several values");
                self.invalid(problem, "put it first, or remove `positional`");
            }
            takes_the_rest |= argument.positional && argument.many;
        }
        let mut linked = BTreeSet::new();
        for reference in &form.references {
            let subject = format!("{what} `{}`", reference.argument.escape_debug());
            let mut arguments = form.arguments.iter();
            if !arguments.any(|it| it.name == reference.argument && it.kind == ValueKind::Word) {
                let problem =
                    format!("{subject} refers to a form but is not declared as a bare name");
                self.invalid(
                    problem,
                    "list it under `arguments`, with `kind: ValueKind::Word`",
                );
            }
            if !linked.insert(&reference.argument) {
                self.invalid(format!("{subject} has two references"), "remove one");
            }
            let named = forms
                .iter()
                .filter(|form| form.named)
                .map(|form| &form.name);
            if !named.clone().any(|name| *name == reference.form) {
                let help = wording::nearest(&reference.form, named).map_or_else(
                    || "declare that form, with `named: true`".into(),
                    |name| format!("did you mean `{name}`?"),
                );
                let target = reference.form.escape_debug();
                self.invalid(
                    format!("{subject} refers to `{target}`, which is not a named form"),
                    help,
                );
            }
        }
    }
}

pub(super) fn is_id(text: &str) -> bool {
    text.split('.')
        .all(|segment| is_name(&segment.replace('-', "_")))
}

pub(super) fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_lowercase())
        && text
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))
}
