//! What replicas share: a scratch database and a model.

use spicekit_sql::sqlx::{self, AnyConnection, AssertSqlSafe, Connection};
use tempfile::TempDir;
use tokio::process::Command;

use crate::{mock, replica::Replica};

#[derive(Clone, Copy)]
pub(crate) enum Database {
    Sqlite,
    Postgres,
}

pub(crate) struct Cluster {
    folder: TempDir,
    /// Without it, replicas use the files that `application.toml` names.
    postgres: Option<String>,
    model: String,
    pub(crate) answers: mock::Answers,
}

impl Cluster {
    pub(crate) async fn new(database: Database, withheld_answers: u32) -> Self {
        sqlx::any::install_default_drivers();
        let folder = tempfile::tempdir().unwrap();
        let settings = include_str!("../../application.toml");
        std::fs::write(folder.path().join("application.toml"), settings).unwrap();
        let postgres = match database {
            Database::Sqlite => None,
            Database::Postgres => Some(create_database().await),
        };
        let (model, answers) = mock::start(withheld_answers).await;
        Self {
            folder,
            postgres,
            model,
            answers,
        }
    }

    /// Unless a setting says otherwise, no other replica takes it for dead during a test.
    pub(crate) async fn replica(&self, settings: &[&str]) -> Replica {
        let mut command = Command::new(env!("CARGO_BIN_EXE_helpdesk"));
        command.current_dir(&self.folder).env_clear();
        command.env("SPICE_HTTP_ADDRESS", "127.0.0.1:0");
        command.env("SPICE_OPENAI_BASE_URL", &self.model);
        command.env("SPICE_JOURNAL_HOLDER_TIMEOUT", "1h");
        if let Some(url) = &self.postgres {
            command
                .env("DATABASE_URL", url)
                .env("SPICE_JOURNAL_URL", url);
        }
        command.args(settings.iter().flat_map(|setting| ["--set", setting]));
        Replica::start(command).await
    }

    /// Every payment, as its tenant, its cents and who approved it.
    pub(crate) async fn payouts(&self) -> Vec<String> {
        let file = format!("sqlite:{}/helpdesk.db", self.folder.path().display());
        let url = self.postgres.as_ref().unwrap_or(&file);
        let mut connection = AnyConnection::connect(url).await.unwrap();
        let query = sqlx::query_scalar(
            "SELECT tenant || ' ' || cents || ' ' || coalesce(approved_by, 'nobody') FROM payouts",
        );
        query.fetch_all(&mut connection).await.unwrap()
    }
}

async fn create_database() -> String {
    let server = std::env::var("SPICEKIT_TEST_POSTGRES_URL");
    let server = server.expect("run `cargo xtask services databases`");
    let name = format!("helpdesk_{}", uuid::Uuid::new_v4().simple());
    let mut connection = AnyConnection::connect(&server).await.unwrap();
    let create = sqlx::raw_sql(AssertSqlSafe(format!("CREATE DATABASE {name}")));
    create.execute(&mut connection).await.unwrap();
    format!("{}/{name}", server.rsplit_once('/').unwrap().0)
}
