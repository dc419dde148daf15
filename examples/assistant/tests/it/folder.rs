//! A scratch workspace, with room beside it for what must stay out of reach.

use std::{fs, path::PathBuf, sync::Arc, time::Duration};

use assistant::spicegen::Application;
use serde_json::Value;
use spicekit::{
    CancellationToken,
    agent::{Caller, Owner, ScriptedModel, Tool, ToolCall, ToolContext},
};
use tempfile::TempDir;

/// Only a test that has already failed waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        fs::create_dir(folder.path("")).unwrap();
        folder
    }

    pub(crate) fn with(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        self.0
            .path()
            .canonicalize()
            .unwrap()
            .join("workspace")
            .join(path)
    }

    pub(crate) fn text(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.path(path)).ok()
    }

    pub(crate) async fn application(
        &self,
        model: ScriptedModel,
        settings: &[(&str, &str)],
    ) -> Application {
        let mut builder = Application::builder()
            .set("assistant.workspace", self.path("").to_str().unwrap())
            .set("assistant.data-dir", self.path("../data").display())
            .overrides(|beans| beans.model.set(Arc::new(model)))
            .passive();
        for (key, value) in settings {
            builder = builder.set(*key, *value);
        }
        let application = builder.build().await.unwrap();
        application.start().await.unwrap();
        application
    }

    pub(crate) async fn tools(&self, settings: &[(&str, &str)]) -> Tools {
        Tools {
            application: self.application(ScriptedModel::new([]), settings).await,
            cancellation: CancellationToken::new(),
        }
    }
}

/// The application's tools, without the agent around them.
pub(crate) struct Tools {
    application: Application,
    pub(crate) cancellation: CancellationToken,
}

impl Tools {
    /// The result's text, or as `Err` the problem's.
    pub(crate) async fn call(&self, name: &str, arguments: Value) -> Result<String, String> {
        let beans = self.application.components();
        let tool: Arc<dyn Tool> = match name {
            "list_dir" => beans.list_dir.get().clone(),
            "read_file" => beans.read_file.get().clone(),
            "run_command" => beans.run_command.get().clone(),
            "search" => beans.search.get().clone(),
            "write_file" => beans.write_file.get().clone(),
            _ => panic!("there is no tool {name}"),
        };
        let call = ToolCall::new("call", name, arguments.to_string());
        let context = ToolContext::new(&call, Caller::new(Owner::from("tester"), ()))
            .with_cancellation(self.cancellation.clone());
        let result = tokio::time::timeout(PATIENCE, tool.execute(&call, &context));
        let result = result.await.unwrap().unwrap();
        let text = result.content().to_owned();
        if result.is_problem() {
            Err(text)
        } else {
            Ok(text)
        }
    }
}
