//! `spice new`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use spicekit_compiler::Selection;

use crate::arguments::NetworkArguments;
use crate::failure::{Failure, Outcome};
use crate::generation::Generation;
use crate::scaffold::{Dependency, Template, package_name};
use crate::shell::Shell;
use crate::writing::Options;
use crate::{analysis, cargo};

/// Create a package with a small application, ready to run
#[derive(Debug, clap::Args)]
pub(crate) struct Arguments {
    /// The folder to create; one that exists must be empty
    path: PathBuf,
    /// The package's name [default: the folder's]
    #[arg(long)]
    name: Option<String>,
    /// What kind of application to start from
    #[arg(long, value_enum, default_value_t)]
    template: Template,
    /// Depend on this checkout of Spicekit, or folder of its unpacked packages
    #[arg(long, value_name = "PATH", conflicts_with = "spicekit_git")]
    spicekit_path: Option<PathBuf>,
    /// Depend on this git repository of Spicekit
    #[arg(long, value_name = "URL")]
    spicekit_git: Option<String>,
    /// The revision of that repository
    #[arg(long, value_name = "REVISION", requires = "spicekit_git")]
    spicekit_rev: Option<String>,
    /// Do not use the network
    #[arg(long)]
    offline: bool,
}

pub(super) fn execute(arguments: Arguments, shell: &mut Shell) -> Outcome {
    let directory = std::path::absolute(&arguments.path).context("could not find the folder")?;
    let folder_name = || {
        directory
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    };
    let name = arguments.name.unwrap_or_else(folder_name);
    if let Some(fault) = package_name::fault(&name, arguments.template) {
        return Err(
            Failure::usage(format!("`{name}` cannot be the package's name: {fault}"))
                .with_help("choose another with `--name`"),
        );
    }
    let dependency = match (arguments.spicekit_path, arguments.spicekit_git) {
        (Some(path), _) => Dependency::at(&path)?,
        (_, Some(url)) => Dependency::Git {
            url,
            revision: arguments.spicekit_rev,
        },
        _ => Dependency::of_this_binary()?,
    };
    let files = arguments.template.render(&name, &dependency)?;
    let shown = shell.path(&directory);
    let failed = || format!("could not create a package in `{shown}`");
    fs::create_dir_all(&directory).with_context(failed)?;
    if fs::read_dir(&directory)
        .with_context(failed)?
        .next()
        .is_some()
    {
        return Err(Failure::new(format!("`{shown}` is not empty"))
            .with_help("give a folder that is empty, or that does not exist yet"));
    }
    let outer_workspace = write_package(&directory, &files, &dependency).with_context(failed)?;
    let place = match shown.as_str() {
        "." => "this folder",
        other => other,
    };
    shell.status("Created", format!("package `{name}` in {place}"));

    let unfinished = |failure: Failure| {
        let source = match dependency {
            Dependency::Registry => {
                "Cargo must use the registry that `spice` was installed from, since `spicekit` on \
                 crates.io is an unrelated crate\n"
            }
            _ => "",
        };
        failure.with_help(format!(
            "{source}the package is there, but not its wiring: once that is mended, run `spice generate` in {place}"
        ))
    };
    if let (Some(root), Dependency::Unpacked(_)) = (&outer_workspace, &dependency) {
        return Err(unfinished(Failure::new(format!(
            "Cargo reads `[patch.crates-io]` only at a workspace's root: move that table from the package's Cargo.toml to `{}`",
            shell.path(&root.join("Cargo.toml"))
        ))));
    }
    let root = outer_workspace.as_ref().unwrap_or(&directory);
    let lock_file = root.join("Cargo.lock");
    let network = NetworkArguments::with_offline(arguments.offline);
    let generated = generate(shell, directory, network);
    // In a lock file that we wrote, Cargo checks the checksums itself.
    let confirmed = dependency.confirm(&lock_file);
    confirmed.and(generated).map_err(unfinished)?;
    shell.status("Ready", format!("start it with `spice run` in {place}"));
    Ok(())
}

/// Returns the root of the workspace above, if the package is a member of one.
fn write_package(
    directory: &Path,
    files: &[(&str, String)],
    dependency: &Dependency,
) -> io::Result<Option<PathBuf>> {
    for (path, text) in files {
        let path = directory.join(path);
        fs::create_dir_all(path.parent().unwrap_or(directory))?;
        File::create_new(path)?.write_all(text.as_bytes())?;
    }
    match cargo::workspace_root(directory) {
        // A workspace above lists it as a member, and has the lock file.
        Some(root) if root.canonicalize()? != directory.canonicalize()? => return Ok(Some(root)),
        Some(_) => {}
        // Cargo refuses a package under a workspace that does not list it.
        None => File::options()
            .append(true)
            .open(directory.join("Cargo.toml"))?
            .write_all(
                b"\n# Remove this table to join the workspace in a folder above.\n[workspace]\n",
            )?,
    }
    if let Some(lock_file) = dependency.lock_file()? {
        // Cargo drops the entries that this package does not need.
        fs::write(directory.join("Cargo.lock"), lock_file)?;
    }
    Ok(None)
}

fn generate(shell: &mut Shell, directory: PathBuf, network: NetworkArguments) -> Outcome {
    let selection = Selection {
        directory,
        ..Selection::default()
    };
    let analysis = analysis::plan(shell, &selection, network)?;
    let target_directory = &analysis.target_directory;
    Generation::inspect(
        shell,
        &analysis.applications,
        target_directory,
        Options::default(),
    )?
    .write(shell)
}
