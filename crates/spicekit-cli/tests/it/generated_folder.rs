//! A package on disk, and plans made by hand, for the tests of guarded writing.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use spicekit_cli::writing::{self, Folder, Inspection, Options, Reason};
use spicekit_compiler::manifest::{self, Manifest, OwnedFile, Target};
use spicekit_compiler::plan::{File, MARKER, Plan};

pub(crate) const DIRECTORY: &str = "src/spicegen";

pub(crate) const FORCE: Options<'_> = Options {
    force: true,
    previous_package: None,
};

/// Every file's text by path. A folder is there only if it is empty, with a `/` after its name.
pub(crate) type Tree = BTreeMap<String, String>;

/// A plan for the package `shop`, whose files are the marker and these bodies.
pub(crate) fn plan(files: &[(&str, &str)]) -> Plan {
    let file = |(path, body): &(&str, &str)| File {
        path: (*path).to_owned(),
        content: format!("{MARKER}\n{body}\n"),
    };
    let files: Vec<File> = files.iter().map(file).collect();
    let owned = files.iter().map(|file| OwnedFile {
        path: file.path.clone(),
        role: "source-unit".to_owned(),
        sha256: manifest::digest(&file.content),
        origins: Vec::new(),
    });
    let manifest = Manifest {
        stacks: Vec::new(),
        schema: manifest::SCHEMA,
        generator: manifest::GENERATOR,
        target: Target {
            package: "shop".to_owned(),
            binary: "shop".to_owned(),
            directory: DIRECTORY.to_owned(),
            entrypoint: "main".to_owned(),
            features: Vec::new(),
        },
        input_sha256: manifest::digest(format!("{files:?}")),
        installations: Vec::new(),
        files: owned.collect(),
    };
    Plan {
        directory: DIRECTORY.to_owned(),
        files,
        manifest,
    }
}

/// What the folder holds after `plan` is written, beside the `others`.
pub(crate) fn tree_of(plan: &Plan, others: &[(&str, &str)]) -> Tree {
    let files = plan
        .files
        .iter()
        .map(|file| (file.path.clone(), file.content.clone()));
    files
        .chain([(manifest::FILE_NAME.to_owned(), plan.manifest.to_json())])
        .chain(
            others
                .iter()
                .map(|(path, text)| ((*path).to_owned(), (*text).to_owned())),
        )
        .collect()
}

pub(crate) fn read_tree(root: &Path) -> Tree {
    let mut tree = Tree::new();
    for entry in fs::read_dir(root).into_iter().flatten().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if let Ok(target) = fs::read_link(entry.path()) {
            tree.insert(name, format!("link to {}", target.display()));
        } else if entry.path().is_dir() {
            let mut inner = read_tree(&entry.path());
            if inner.is_empty() {
                inner.insert(String::new(), String::new());
            }
            tree.extend(
                inner
                    .into_iter()
                    .map(|(path, text)| (format!("{name}/{path}"), text)),
            );
        } else {
            tree.insert(name, fs::read_to_string(entry.path()).unwrap());
        }
    }
    tree
}

pub(crate) struct Package {
    pub(crate) root: tempfile::TempDir,
    pub(crate) folder: Folder,
}

impl Package {
    pub(crate) fn empty() -> Self {
        let root = tempfile::Builder::new()
            .prefix("é shop ")
            .tempdir()
            .unwrap();
        let folder = Folder::open(root.path(), DIRECTORY).unwrap();
        Self { root, folder }
    }

    pub(crate) fn generated(plan: &Plan) -> Self {
        let package = Self::empty();
        package.generate(plan);
        package
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        self.folder.absolute(path)
    }

    pub(crate) fn write(&self, path: &str, text: &str) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub(crate) fn edit(&self, path: &str, edit: impl FnOnce(String) -> String) {
        self.write(path, &edit(fs::read_to_string(self.path(path)).unwrap()));
    }

    pub(crate) fn tree(&self) -> Tree {
        read_tree(&self.path(""))
    }

    pub(crate) fn inspect(&self, plan: &Plan) -> Inspection {
        writing::inspect(&self.folder, plan, Options::default()).unwrap()
    }

    #[track_caller]
    pub(crate) fn generate(&self, plan: &Plan) {
        assert_eq!(self.attempt(plan, Options::default()), []);
    }

    /// Generates, and returns the refusals. If there are any, nothing may have changed.
    #[track_caller]
    pub(crate) fn attempt(&self, plan: &Plan, options: Options<'_>) -> Vec<(String, Reason)> {
        let before = read_tree(self.root.path().join("src").as_path());
        let inspection = writing::inspect(&self.folder, plan, options).unwrap();
        for step in writing::steps(&inspection) {
            step.perform(&self.folder).unwrap();
        }
        if !inspection.refusals.is_empty() {
            assert_eq!(read_tree(self.root.path().join("src").as_path()), before);
        }
        let refusals = inspection.refusals.into_iter();
        refusals
            .map(|refusal| (refusal.path.replace("src/spicegen/", ""), refusal.reason))
            .collect()
    }

    #[track_caller]
    pub(crate) fn assert_refuses(&self, plan: &Plan, path: &str, reason: Reason) {
        let expected = [(path.to_owned(), reason.clone())];
        assert_eq!(self.attempt(plan, Options::default()), expected);
        if !reason.yields_to_force() {
            assert_eq!(self.attempt(plan, FORCE), expected);
        }
    }
}
