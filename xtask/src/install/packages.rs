//! Installing from what `cargo package` makes: first unpacked, and then as a registry.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{Scratch, cargo, command, output, repository, target_directory, templates, write};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// One `.crate` file.
struct Package {
    name: String,
    checksum: String,
}

impl Package {
    fn folder(&self) -> String {
        format!("{}-{VERSION}", self.name)
    }
}

pub(super) fn check(scratch: &Scratch) -> Result<()> {
    // Cargo's verification would build each package by itself. The builds below share their work.
    let arguments = "package --workspace --no-verify --allow-dirty --offline --quiet";
    output(cargo(repository()).args(["fetch", "--locked"]))?;
    output(cargo(repository()).args(arguments.split(' ')))?;
    let unpacked = scratch.path.join("unpacked");
    let packages = unpack(&unpacked)?;

    let mut install = scratch.install();
    for package in &packages {
        let (name, path) = (&package.name, json!(unpacked.join(package.folder())));
        install.arg(format!("--config=patch.crates-io.{name}.path={path}"));
    }
    let cli = unpacked.join(format!("spicekit-cli-{VERSION}"));
    output(install.arg("--path").arg(cli))?;

    let mut vendor = cargo(&scratch.path);
    vendor.args(["vendor", "--quiet", "--locked", "--respect-source-config"]);
    for (template, option) in templates::ALL
        .into_iter()
        .zip(["--manifest-path", "--sync"])
    {
        let project = template.create(scratch, &scratch.path)?;
        templates::expect_origin(&project, "/unpacked/spicekit")?;
        template.run(scratch, &project)?;
        templates::test_and_lint(&project)?;
        vendor.arg(option).arg(project.join("Cargo.toml"));
    }

    eprintln!("--> from a registry of those packages");
    let registry = scratch.path.join("registry");
    output(vendor.arg(&registry))?;
    // With its neighbours gone, `spice` is as if it had come from a registry.
    for package in &packages {
        let folder = registry.join(package.folder());
        fs::rename(unpacked.join(package.folder()), &folder)?;
        set_checksum(&folder, &package.checksum)?;
    }
    check_registry(scratch, &registry)
}

/// Unpacks Spicekit's packages, and checks that each has the files that all must have.
fn unpack(folder: &Path) -> Result<Vec<Package>> {
    fs::create_dir(folder)?;
    let mut packages = Vec::new();
    for entry in fs::read_dir(target_directory().join("package"))? {
        let entry = entry?;
        let file_name = entry.file_name().to_string_lossy().into_owned();
        let name = file_name.strip_suffix(&format!("-{VERSION}.crate"));
        let Some(name) = name.filter(|name| name.starts_with("spicekit")) else {
            continue;
        };
        // The archive's times never change, so with them an earlier build would count as fresh.
        output(command("tar", folder).arg("-xmzf").arg(entry.path()))?;
        let package = Package {
            name: name.to_owned(),
            checksum: hex::encode(Sha256::digest(fs::read(entry.path())?)),
        };
        for file in ["LICENSE-APACHE", "LICENSE-MIT", "README.md"] {
            let packaged = fs::read(folder.join(package.folder()).join(file));
            ensure!(
                packaged.ok() == Some(fs::read(repository().join(file))?),
                "`{name}` lacks {file}"
            );
        }
        packages.push(package);
    }
    Ok(packages)
}

/// Only generates, since a build would repeat every dependency's from another folder.
fn check_registry(scratch: &Scratch, registry: &Path) -> Result<()> {
    let folder = scratch.path.join("vendored");
    let configuration = format!(
        "source.crates-io.replace-with = 'ours'\nsource.ours.directory = {}\n",
        json!(registry)
    );
    write(&folder.join(".cargo/config.toml"), &configuration)?;
    for template in templates::ALL {
        let project = template.create(scratch, &folder)?;
        templates::expect_origin(&project, "registry+")?;
    }

    let stranger = registry.join(format!("spicekit-{VERSION}"));
    set_checksum(&stranger, &"0".repeat(64))?;
    let workspace = folder.join("workspace");
    let manifest = "[workspace]\nresolver = '3'\nmembers = ['*']\n";
    write(&workspace.join("Cargo.toml"), manifest)?;
    for place in [&folder, &workspace] {
        let refused = scratch.spice(place).args(["new", "misled"]).output();
        let refused = refused.context("cannot run `spice`")?;
        let said = String::from_utf8_lossy(&refused.stderr);
        ensure!(
            !refused.status.success() && said.contains("an unrelated crate"),
            "another crate named `spicekit` was not refused:\n{said}"
        );
        eprintln!("refused, as it should be:\n{said}");
    }
    Ok(())
}

fn set_checksum(package: &Path, checksum: &str) -> Result<()> {
    let record = json!({ "files": {}, "package": checksum });
    write(&package.join(".cargo-checksum.json"), &record.to_string())
}
