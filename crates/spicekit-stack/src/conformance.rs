//! The compiler's rules, for a package's own tests.

use std::fmt;

use crate::{Declaration, Definition, Fault, Install, Manifest, Package, rules};

/// Every fault that a check found. `Debug` prints them as `Display` does, so that `unwrap` reads
/// well.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The faults, by the position of their package.
    pub faults: Vec<Fault>,
}

/// Checks one manifest by itself. What it requires does not have to be there.
///
/// ```
/// use spicekit_stack::{Package, verify_installable};
///
/// const PACKAGE: Package = Package { id: "mailer", version: "1.0.0", ..Package::DEFAULT };
///
/// let manifest = verify_installable(&PACKAGE).unwrap();
/// println!("{}", manifest.digest());
/// ```
pub fn verify_installable(package: &Package) -> Result<Manifest, Report> {
    let install = Install::new(package);
    let faults = rules::check_manifest(0, &install);
    match faults.is_empty() {
        true => Ok(install.manifest),
        false => Err(Report { faults }),
    }
}

/// Compiles packages as a Stack named `Conformance`. Pass [`Package`]s, or [`Install`]s that hold
/// forms. No compile handler runs; [`compile_with`](crate::compile_with) takes one.
pub fn conformance(
    packages: impl IntoIterator<Item = impl Into<Install>>,
) -> Result<Definition, Report> {
    let declaration = Declaration::new("Conformance", "spicekit", packages);
    rules::compile(&declaration).map_err(Report::from)
}

impl From<Vec<Fault>> for Report {
    fn from(faults: Vec<Fault>) -> Self {
        Self { faults }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let faults: Vec<_> = self.faults.iter().map(Fault::to_string).collect();
        formatter.write_str(&faults.join("\n"))
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "\n{self}")
    }
}

impl std::error::Error for Report {}
