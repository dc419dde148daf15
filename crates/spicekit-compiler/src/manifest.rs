//! The ownership manifest: which files `spice generate` wrote, and what they were made from.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// The manifest's name inside the generated folder.
pub const FILE_NAME: &str = "manifest.json";

/// The version of the manifest's format. A manifest with a higher one is refused.
pub const SCHEMA: u32 = 1;

/// The version of the generated code's layout.
pub const GENERATOR: u32 = 1;

/// The record of one generated folder.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    /// See [`SCHEMA`].
    pub schema: u32,
    /// See [`GENERATOR`].
    pub generator: u32,
    /// Whose folder it is.
    pub target: Target,
    /// The SHA-256 of the application model that was rendered.
    pub input_sha256: String,
    /// The application's Stacks, with their digests and those of their installations.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stacks: Vec<spicekit_stack::Identity>,
    /// The installations that give the application beans or routes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub installations: Vec<Installation>,
    /// Every generated file but the manifest, by path.
    pub files: Vec<OwnedFile>,
}

/// The application that owns a generated folder.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    /// The Cargo package.
    pub package: String,
    /// The binary that holds the entry point.
    pub binary: String,
    /// The generated folder, relative to the package, with `/`.
    pub directory: String,
    /// The symbol id of the entry point.
    pub entrypoint: String,
    /// The package's features that the code was generated for.
    pub features: Vec<String>,
}

/// An installed package, with what the application takes from it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Installation {
    /// The name of the Stack.
    pub stack: String,
    /// The package's id.
    pub package: String,
    /// The package's version.
    pub version: String,
    /// Whether the package has no manifest.
    pub legacy: bool,
    /// The symbol ids of its providers and handlers that are wired.
    pub symbols: BTreeSet<String>,
}

/// One generated file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct OwnedFile {
    /// Its path in the generated folder, with `/`.
    pub path: String,
    /// The concern that it holds, such as `assembly` or `source-unit`.
    pub role: String,
    /// See [`digest`].
    pub sha256: String,
    /// The declarations that its lines come from.
    #[serde(default)]
    pub origins: Vec<Origin>,
}

/// The declaration behind some generated lines.
///
/// It holds no source line, which would change with every edit above the declaration.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The first and the last generated line, from 1.
    pub lines: [usize; 2],
    /// The declaration's symbol id.
    pub symbol: String,
    /// The file that declares it: the package's name, then the path in the package.
    pub source: String,
}

/// The SHA-256 of a generated file, in hex. Generated files have LF line ends.
pub fn digest(content: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(content))
}

/// The [`digest`] of a value's JSON, which is never held whole: a large model's has megabytes.
pub(crate) fn digest_of_json(value: &impl serde::Serialize) -> String {
    struct Hasher(Sha256);
    impl std::io::Write for Hasher {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0.update(bytes);
            Ok(bytes.len())
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let mut hasher = Hasher(Sha256::new());
    // Dropping the buffer flushes it.
    serde_json::to_writer(std::io::BufWriter::new(&mut hasher), value)
        .expect("a model has only string keys");
    hex::encode(hasher.0.finalize())
}

impl Manifest {
    /// The manifest as it is stored: JSON with a line for each file and origin, for small diffs.
    pub fn to_json(&self) -> String {
        let files = self.files.iter().map(|file| {
            let origins = file
                .origins
                .iter()
                .map(|origin| format!("      {}", json(origin)));
            format!(
                r#"    {{"path":{},"role":{},"sha256":{},"origins":{}}}"#,
                json(&file.path),
                json(&file.role),
                json(&file.sha256),
                array(origins, "    "),
            )
        });
        let installations = self
            .installations
            .iter()
            .map(|installation| format!("    {}", json(installation)));
        let mut members = vec![
            ("schema", json(&self.schema)),
            ("generator", json(&self.generator)),
            ("target", json(&self.target)),
            ("input_sha256", json(&self.input_sha256)),
        ];
        if !self.stacks.is_empty() {
            let stacks = self
                .stacks
                .iter()
                .map(|stack| format!("    {}", json(stack)));
            members.push(("stacks", array(stacks, "  ")));
        }
        if !self.installations.is_empty() {
            members.push(("installations", array(installations, "  ")));
        }
        members.push(("files", array(files, "  ")));
        let members: Vec<String> = members
            .iter()
            .map(|(name, value)| format!("  \"{name}\": {value}"))
            .collect();
        format!("{{\n{}\n}}\n", members.join(",\n"))
    }
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("a manifest holds only text, numbers and lists")
}

fn array(lines: impl Iterator<Item = String>, indent: &str) -> String {
    let lines: Vec<String> = lines.collect();
    if lines.is_empty() {
        "[]".to_owned()
    } else {
        format!("[\n{}\n{indent}]", lines.join(",\n"))
    }
}
