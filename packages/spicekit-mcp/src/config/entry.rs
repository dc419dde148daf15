//! One server of the file. Keys that belong to other clients are passed over.

use std::{collections::BTreeMap, time::Duration};

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::{Value, json};
use spicekit::agent::ReplaySafety;
use url::Url;

use super::fields::Fields;
use super::variables::{Lookup, expand};

pub(crate) struct ServerEntry {
    pub(crate) name: String,
    pub(crate) endpoint: Endpoint,
    /// What tells this server from another, without the places where credentials go.
    pub(crate) identity: String,
    pub(crate) is_trusted: bool,
    pub(crate) classes: BTreeMap<String, ReplaySafety>,
    pub(crate) start_timeout: Duration,
    pub(crate) call_timeout: Duration,
    included: Option<Vec<String>>,
    excluded: Vec<String>,
}

pub(crate) enum Endpoint {
    Program(Program),
    Remote(Remote),
}

pub(crate) struct Program {
    /// The command as it is written, which errors may show.
    pub(crate) label: String,
    pub(crate) command: String,
    pub(crate) arguments: Vec<String>,
    pub(crate) environment: BTreeMap<String, String>,
    pub(crate) folder: Option<String>,
    pub(crate) shows_errors: bool,
}

pub(crate) struct Remote {
    pub(crate) url: Url,
    pub(crate) headers: HeaderMap,
}

impl ServerEntry {
    /// Gives nothing for a disabled server, whose other keys need not make sense.
    pub(super) fn read(
        name: &str,
        value: &Value,
        lookup: Lookup<'_>,
    ) -> Result<Option<Self>, String> {
        let fields = Fields(value.as_object().ok_or("the value must be an object")?);
        if fields.flag("disabled")? == Some(true) || fields.flag("enabled")? == Some(false) {
            return Ok(None);
        }
        let (endpoint, identity) = endpoint(fields, lookup)?;
        let excluded = [fields.list("disabledTools")?, fields.list("excludeTools")?];
        Ok(Some(Self {
            name: name.to_owned(),
            endpoint,
            identity: json!([name, identity]).to_string(),
            is_trusted: fields.flag("trusted")?.unwrap_or(false),
            classes: classes(fields)?,
            start_timeout: (fields.duration("startTimeout")?).unwrap_or(Duration::from_mins(1)),
            call_timeout: (fields.duration("callTimeout")?).unwrap_or(Duration::from_mins(5)),
            included: fields.list("includeTools")?,
            excluded: excluded.into_iter().flatten().flatten().collect(),
        }))
    }

    pub(crate) fn offers(&self, tool: &str) -> bool {
        let lists = |names: &Vec<String>| names.iter().any(|name| name == tool);
        self.included.as_ref().is_none_or(lists) && !lists(&self.excluded)
    }
}

fn endpoint(fields: Fields<'_>, lookup: Lookup<'_>) -> Result<(Endpoint, Value), String> {
    let url = fields
        .text("url")?
        .or(fields.text("httpUrl")?)
        .or(fields.text("serverUrl")?);
    let kind = fields
        .text("type")?
        .map(|kind| kind.to_ascii_lowercase().replace(['-', '_'], ""));
    match (kind.as_deref(), fields.text("command")?, url) {
        (Some("stdio"), Some(command), _) | (None, Some(command), None) => {
            program(command, fields, lookup)
        }
        (Some("http" | "streamablehttp"), _, Some(url)) | (None, None, Some(url)) => {
            remote(url, fields, lookup)
        }
        (Some("stdio"), ..) => Err("`command` is missing".into()),
        (Some("http" | "streamablehttp"), ..) => Err("`url` is missing".into()),
        (Some("sse"), ..) => {
            Err("the `type` sse is not supported; use the server's streamable HTTP address".into())
        }
        (Some(_), ..) => Err("`type` must be stdio or http".into()),
        (None, ..) => Err("there must be either a `command` or a `url`".into()),
    }
}

fn fill(key: &str, text: &str, lookup: Lookup<'_>) -> Result<String, String> {
    expand(text, lookup).map_err(|fault| format!("`{key}` {fault}"))
}

fn program(
    command: &str,
    fields: Fields<'_>,
    lookup: Lookup<'_>,
) -> Result<(Endpoint, Value), String> {
    let (arguments, folder) = (
        fields.list("args")?.unwrap_or_default(),
        fields.text("cwd")?,
    );
    let mut environment = fields.map("env")?;
    for (name, value) in &mut environment {
        *value = fill(&format!("env.{}", name.escape_debug()), value, lookup)?;
    }
    let identity = json!(["stdio", command, arguments, folder]);
    let program = Program {
        label: command.to_owned(),
        command: fill("command", command, lookup)?,
        arguments: (arguments.iter().map(|it| fill("args", it, lookup)))
            .collect::<Result<_, _>>()?,
        environment,
        folder: folder.map(|it| fill("cwd", it, lookup)).transpose()?,
        shows_errors: fields.flag("showStderr")?.unwrap_or(false),
    };
    Ok((Endpoint::Program(program), identity))
}

fn remote(
    written: &str,
    fields: Fields<'_>,
    lookup: Lookup<'_>,
) -> Result<(Endpoint, Value), String> {
    let url = Url::parse(&fill("url", written, lookup)?).ok();
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or("`url` must be an http or https address")?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err("`url` has a user or a password; send an Authorization header instead".into());
    }
    let mut headers = HeaderMap::new();
    for (name, value) in fields.map("headers")? {
        let name = HeaderName::try_from(name)
            .map_err(|_| "`headers` has a name that is not a header's")?;
        let key = format!("headers.{name}");
        let mut value = HeaderValue::try_from(fill(&key, &value, lookup)?.trim())
            .map_err(|_| format!("`{key}` has a character that a header cannot hold"))?;
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    let without_query = written.split(['?', '#']).next();
    let identity = json!(["http", url.origin().ascii_serialization(), without_query]);
    Ok((Endpoint::Remote(Remote { url, headers }), identity))
}

fn classes(fields: Fields<'_>) -> Result<BTreeMap<String, ReplaySafety>, String> {
    let class = |(tool, class): (String, String)| match class.as_str() {
        "read_only" => Ok((tool, ReplaySafety::Safe)),
        "idempotent" => Ok((tool, ReplaySafety::Idempotent)),
        "unsafe" => Ok((tool, ReplaySafety::Unsafe)),
        _ => Err(format!(
            "`classify` must give {tool:?} as read_only, idempotent or unsafe"
        )),
    };
    fields.map("classify")?.into_iter().map(class).collect()
}
