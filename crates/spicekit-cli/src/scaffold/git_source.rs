//! Finding where one of Cargo's git checkouts came from. The build script uses this.
//!
//! Cargo fetches into `git/db/<name>` and checks out into `git/checkouts/<name>/<short revision>`.
//! The checkout's remote is only that database, whose `FETCH_HEAD` has the URL.

use std::fs;
use std::path::Path;

/// The URL and revision of the checkout that holds `package`, if Cargo made it.
pub(crate) fn of_checkout(package: &Path) -> Option<(String, String)> {
    let checkout = package
        .ancestors()
        .find(|folder| folder.join(".cargo-ok").exists())?;
    let repository = checkout.parent()?;
    let database = repository
        .parent()?
        .with_file_name("db")
        .join(repository.file_name()?);
    let fetched = fs::read_to_string(database.join("FETCH_HEAD")).ok()?;
    let url = fetched.lines().next()?.split_whitespace().last()?;

    let git = checkout.join(".git");
    let head = fs::read_to_string(git.join("HEAD")).ok()?;
    let revision = match head.strip_prefix("ref:") {
        Some(branch) => fs::read_to_string(git.join(branch.trim())).ok()?,
        None => head,
    };
    Some((without_credentials(url), revision.trim().to_owned()))
}

/// The URL ends up in a committed Cargo.toml. An SSH URL needs its user name, which is no secret.
fn without_credentials(url: &str) -> String {
    let Some((scheme @ ("http" | "https"), rest)) = url.split_once("://") else {
        return url.to_owned();
    };
    let authority = rest.split('/').next().unwrap_or(rest);
    let host = authority.rfind('@').map_or(0, |at| at + 1);
    format!("{scheme}://{}", &rest[host..])
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    fn run(folder: &Path, program: &str, arguments: &str, home: &Path) -> String {
        let output = Command::new(program)
            .args(arguments.split(' '))
            .current_dir(folder)
            .env("CARGO_HOME", home)
            .env("GIT_CONFIG_GLOBAL", home.join("none"))
            .env_remove("CARGO_NET_OFFLINE")
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    #[test]
    #[cfg(unix)]
    fn a_checkout_that_cargo_made_gives_its_url_and_revision() {
        let root = tempfile::tempdir().unwrap();
        let [home, kit, user] = ["home", "kit", "user"].map(|name| root.path().join(name));
        let url = format!("file://{}", kit.display());
        let dependency = format!("[dependencies]\nkit.git = '{url}'");
        for (folder, name, rest) in [(&kit, "kit", ""), (&user, "user", &*dependency)] {
            fs::create_dir_all(folder.join("src")).unwrap();
            fs::write(folder.join("src/lib.rs"), "").unwrap();
            let manifest = format!("[workspace]\n[package]\nname = '{name}'\n{rest}");
            fs::write(folder.join("Cargo.toml"), manifest).unwrap();
        }
        for arguments in [
            "init",
            "add .",
            "-c user.name=t -c user.email=t@example.com commit -m t",
        ] {
            run(&kit, "git", arguments, &home);
        }
        let revision = run(&kit, "git", "rev-parse HEAD", &home).trim().to_owned();
        let metadata = run(&user, env!("CARGO"), "metadata --format-version=1", &home);
        let metadata: serde_json::Value = serde_json::from_str(&metadata).unwrap();
        let manifest = Path::new(metadata["packages"][0]["manifest_path"].as_str().unwrap());

        assert_eq!(
            of_checkout(manifest.parent().unwrap()),
            Some((url, revision))
        );
        assert_eq!(of_checkout(&kit), None);
    }

    #[test]
    fn a_token_in_the_url_is_left_out() {
        let urls = [
            "https://me:token@example.com/a@b",
            "ssh://git@example.com/a",
        ];
        assert_eq!(
            urls.map(without_credentials),
            ["https://example.com/a@b", "ssh://git@example.com/a"]
        );
    }
}
