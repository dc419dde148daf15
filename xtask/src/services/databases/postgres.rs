//! PostgreSQL on loopback, in a scratch folder.

use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::execute;
use crate::services::server::{Server, free_port};

/// Many tests connect at once, and none needs its data after a power cut.
const SETTINGS: &str = "\
listen_addresses = '127.0.0.1'
unix_socket_directories = ''
max_connections = 300
fsync = off
";

/// A server's files, which are removed when this is dropped.
pub(super) struct Cluster {
    programs: PathBuf,
    /// The user and group to run as, since PostgreSQL refuses to run as root.
    owner: Option<(u32, u32)>,
    password: String,
    folder: TempDir,
}

impl Cluster {
    pub(super) fn create() -> Result<Self> {
        let owner = match rustix::process::geteuid().is_root() {
            true => Some((postgres_id("-u")?, postgres_id("-g")?)),
            false => None,
        };
        // A superuser can run programs, so other users of this machine must not get in.
        let password = format!("{:016x}", RandomState::new().hash_one(()));
        Self::initialize(programs()?, owner, password)
    }

    /// Another cluster, with the same password.
    pub(super) fn sibling(&self) -> Result<Self> {
        Self::initialize(self.programs.clone(), self.owner, self.password.clone())
    }

    fn initialize(programs: PathBuf, owner: Option<(u32, u32)>, password: String) -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.prefix("spicekit-postgres-");
        builder.permissions(fs::Permissions::from_mode(0o700));
        let cluster = Self {
            // Root's own temporary folder may be out of the other user's reach.
            folder: match owner {
                Some(_) => builder.tempdir_in("/tmp")?,
                None => builder.tempdir()?,
            },
            programs,
            owner,
            password,
        };
        let password_file = cluster.folder.path().join("password");
        fs::write(&password_file, &cluster.password)?;
        if let Some((user, group)) = owner {
            for path in [&password_file, cluster.folder.path()] {
                chown(path, Some(user), Some(group))?;
            }
        }
        let mut initdb = cluster.command("initdb");
        initdb.args([
            "--username=postgres",
            "--auth=password",
            "--pwfile=password",
        ]);
        initdb.args(["--encoding=UTF8", "--locale=C", "--no-sync"]);
        execute(initdb.stdout(Stdio::null()))?;
        fs::write(cluster.data().join("postgresql.auto.conf"), SETTINGS)?;
        Ok(cluster)
    }

    /// Gives the server and its superuser's URL.
    pub(super) fn start(&self, log: &Path) -> Result<(Server, String)> {
        let port = free_port()?;
        let mut command = self.command("postgres");
        let server = Server::start(command.args(["-p", &port]), log, "ready to accept")?;
        let password = &self.password;
        let url = format!("postgres://postgres:{password}@127.0.0.1:{port}/postgres");
        Ok((server, url))
    }

    pub(super) fn program(&self, name: &str) -> PathBuf {
        self.programs.join(name)
    }

    pub(super) fn data(&self) -> PathBuf {
        self.folder.path().join("data")
    }

    fn command(&self, name: &str) -> Command {
        let mut command = Command::new(self.program(name));
        command.arg("-D").arg(self.data()).current_dir(&self.folder);
        if let Some((user, group)) = self.owner {
            command.uid(user).gid(group);
        }
        command
    }
}

/// The folder of the server's programs: on the `PATH`, or else Debian's newest.
fn programs() -> Result<PathBuf> {
    let debian = fs::read_dir("/usr/lib/postgresql").into_iter().flatten();
    let mut versions: Vec<_> = debian.flatten().map(|entry| entry.path()).collect();
    versions.sort();
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path)
        .chain(versions.iter().rev().map(|version| version.join("bin")))
        .find(|folder| folder.join("initdb").is_file() && folder.join("postgres").is_file())
        .context("install PostgreSQL's server; on Debian that is postgresql")
}

fn postgres_id(option: &str) -> Result<u32> {
    let output = Command::new("id").args([option, "postgres"]).output()?;
    let id = String::from_utf8(output.stdout)?.trim().parse();
    id.context("PostgreSQL does not run as root, and there is no user `postgres`")
}
