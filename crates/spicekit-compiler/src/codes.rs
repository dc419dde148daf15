//! The catalog of diagnostic codes. Each is declared beside the check that reports it.

use crate::{
    annotations, catalog, context,
    diagnostic::{Diagnostic, Edit, Fix, Related, Severity},
    graph,
    site::Site,
    target,
};

/// A kind of diagnostic.
#[derive(Debug, PartialEq, Eq)]
pub struct Code {
    /// Its stable name, `spice.<stage>.<fault>`.
    pub id: &'static str,
    /// Why it is reported and what to do, in Markdown.
    pub explanation: &'static str,
}

/// Every code, by id.
pub fn all() -> Vec<&'static Code> {
    let stages = [
        context::CODES,
        annotations::CODES,
        target::CODES,
        catalog::CODES,
        graph::CODES,
        crate::modules::CODES,
        crate::openapi::CODES,
        crate::stacks::CODES,
        crate::tools::CODES,
    ];
    let mut codes = stages.concat();
    codes.extend(crate::stacks::RULES.iter());
    codes.sort_by_key(|code| code.id);
    codes
}

/// The code with this id.
pub fn find(id: &str) -> Option<&'static Code> {
    all().into_iter().find(|code| code.id == id)
}

impl Code {
    pub(crate) fn error(&self, site: &Site, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.id, message, site.locate())
    }

    pub(crate) fn warning(&self, site: &Site, message: impl Into<String>) -> Diagnostic {
        Diagnostic {
            severity: Severity::Warning,
            ..self.error(site, message)
        }
    }
}

impl Diagnostic {
    pub(crate) fn label(mut self, label: impl Into<String>) -> Self {
        self.label = Some(label.into());
        self
    }

    pub(crate) fn related(mut self, site: &Site, message: impl Into<String>) -> Self {
        self.related.push(Related {
            location: site.locate(),
            message: message.into(),
        });
        self
    }

    pub(crate) fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.help.push(help.into());
        self
    }

    /// Adds a replacement that makes no choice for the user.
    pub(crate) fn safe_fix(
        self,
        title: impl Into<String>,
        site: &Site,
        text: impl Into<String>,
    ) -> Self {
        self.fix(title.into(), true, site, text.into())
    }

    /// Adds a replacement that the user has to agree with.
    pub(crate) fn suggest(
        self,
        title: impl Into<String>,
        site: &Site,
        text: impl Into<String>,
    ) -> Self {
        self.fix(title.into(), false, site, text.into())
    }

    fn fix(mut self, title: String, safe: bool, site: &Site, text: String) -> Self {
        self.fixes.push(Fix {
            title,
            safe,
            edits: vec![Edit {
                location: site.locate(),
                text,
            }],
        });
        self
    }
}
