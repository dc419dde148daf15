//! Why nothing was written, and the way out.

use spicekit_compiler::manifest::SCHEMA;

/// Something that stops generation.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Refusal {
    /// Where it is, relative to the package, with `/`.
    pub path: String,
    /// What it is.
    pub reason: Reason,
}

/// What is wrong with a path.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    /// The plan has a path that is unsafe, or that some system cannot hold.
    Unportable {
        /// Why.
        fault: &'static str,
    },
    /// A planned path and another differ only in case.
    CaseCollision {
        /// The other path, relative to the package.
        other: String,
    },
    /// A symbolic link is where a file or folder would be written or removed.
    Link,
    /// A folder is where a file must be, or the reverse.
    Obstacle,
    /// A `spicegen.rs` is beside the folder, so rustc would find the module twice.
    ModuleFile,
    /// The manifest is from a later version.
    NewerSchema {
        /// Its schema.
        schema: u64,
    },
    /// The manifest cannot be read.
    DamagedManifest {
        /// Why.
        cause: String,
    },
    /// The manifest is that of another package.
    OtherPackage {
        /// Its name.
        package: String,
    },
    /// The manifest is that of another folder.
    OtherFolder {
        /// That folder, relative to its package.
        directory: String,
    },
    /// A file that `spice` wrote has changed.
    Edited,
    /// A file has conflict markers, and lines that cannot be traced to a generated version.
    Conflicted,
    /// A file with no record and no marker is where one would be written.
    Handwritten,
    /// A file has the generated marker, but no record.
    Unrecorded,
}

impl Reason {
    /// Whether `--force` gets past it.
    pub fn yields_to_force(&self) -> bool {
        !matches!(
            self,
            Self::Unportable { .. }
                | Self::CaseCollision { .. }
                | Self::Link
                | Self::Obstacle
                | Self::ModuleFile
                | Self::NewerSchema { .. }
        )
    }

    /// What is wrong, as words that follow the path.
    pub fn predicate(&self) -> String {
        match self {
            Self::Unportable { fault } => format!("cannot be generated: {fault}"),
            Self::CaseCollision { other } => format!("differs only in case from `{other}`"),
            Self::Link => "is a symbolic link".to_owned(),
            Self::Obstacle => "is in the way of a generated file or folder".to_owned(),
            Self::ModuleFile => "would be a second source for the generated module".to_owned(),
            Self::NewerSchema { schema } => {
                format!("has schema {schema}, and this `spice` knows only schema {SCHEMA}")
            }
            Self::DamagedManifest { cause } => format!("is not a valid manifest: {cause}"),
            Self::OtherPackage { package } => format!("belongs to the package `{package}`"),
            Self::OtherFolder { directory } => format!("belongs to the folder `{directory}`"),
            Self::Edited => "was changed after it was generated".to_owned(),
            Self::Conflicted => {
                "has a merge conflict, with lines that may be handwritten".to_owned()
            }
            Self::Handwritten => "was not written by `spice`, which needs that path".to_owned(),
            Self::Unrecorded => "is marked as generated, but no manifest lists it".to_owned(),
        }
    }

    /// What to do about it, other than `--force`.
    pub fn way_out(&self) -> String {
        let advice = match self {
            Self::Unportable { .. } => "rename the module or binary that the path is named after",
            Self::CaseCollision { .. } => {
                "macOS and Windows take them for one: rename the file, or the module it is named after"
            }
            Self::Link => {
                "`spice` never writes through a link: remove it, or put a copy in its place"
            }
            Self::Obstacle | Self::Handwritten => "move it to another place",
            Self::ModuleFile => "move its code to a module with another name, and delete it",
            Self::NewerSchema { .. } => "upgrade `spice` to the version that wrote it",
            Self::OtherPackage { package } => {
                return format!(
                    "if this package had that name, run `spice generate --relocate-module-from {package}`"
                );
            }
            Self::DamagedManifest { .. } => "restore it from version control, or delete it",
            Self::OtherFolder { .. } => {
                "if the generated folder was moved or copied here, delete it"
            }
            Self::Edited | Self::Conflicted | Self::Unrecorded => {
                "move anything of yours into your own source, and delete the file"
            }
        };
        advice.to_owned()
    }
}
