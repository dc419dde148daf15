//! Lets the beans be checked in the same pass as a Stack that breaks a rule.
//!
//! A fault in a block, a version or the order leaves no doubt about which beans are installed. The
//! Stack is then compiled again without blocks and relations, and the later stages run on that.
//! After any other fault a package is missing or one too many, and they would only echo it.

use spicekit_stack::{Declaration, Definition, Fault, FaultKind};

use super::installs::Statement;

/// The Stack without what is at fault, if it has the same beans. The statements lose their forms.
pub(super) fn compile(
    mut declaration: Declaration,
    faults: &[Fault],
    statements: &mut [Statement<'_>],
) -> Option<Definition> {
    if !faults.iter().all(keeps_the_beans) {
        return None;
    }
    for install in &mut declaration.installs {
        install.forms.clear();
        install.manifest.forms.clear();
        install.manifest.handler = None;
        install.manifest.requires.clear();
    }
    for statement in statements {
        statement.input.forms.clear();
    }
    spicekit_stack::compile(&declaration).ok()
}

fn keeps_the_beans(fault: &Fault) -> bool {
    matches!(
        fault.kind,
        FaultKind::UnknownForm
            | FaultKind::DuplicateForm
            | FaultKind::MissingForm
            | FaultKind::UnknownArgument
            | FaultKind::InvalidArgument
            | FaultKind::DanglingReference
            | FaultKind::HandlerFailed
            | FaultKind::NotPortable
            | FaultKind::IncompatibleDependency
            | FaultKind::Cycle
    )
}
