//! The command line. A message about it never repeats a value, which may be a secret, nor a stray
//! argument, which may be the rest of one that was not quoted.

use std::{ffi::OsString, path::PathBuf};

use lexopt::{Arg, Parser};

const OPTIONS: [&str; 6] = [
    "--check",
    "--profile",
    "--config-dir",
    "--set",
    "--help",
    "--version",
];

pub(super) enum Request {
    Help,
    Version,
    Run(Options),
}

#[derive(Default)]
pub(super) struct Options {
    pub(super) check: bool,
    pub(super) profile: Option<OsString>,
    pub(super) directory: Option<PathBuf>,
    pub(super) assignments: Vec<(String, String)>,
    pub(super) remaining: Vec<String>,
}

pub(super) fn parse(arguments: Vec<OsString>, has_runner: bool) -> Result<Request, String> {
    let mut parser = Parser::from_args(arguments);
    let mut options = Options::default();
    let mut is_set = false;
    while let Some(argument) = parser.next().map_err(describe)? {
        let follows_set = std::mem::replace(&mut is_set, argument == Arg::Long("set"));
        match argument {
            Arg::Long("help") | Arg::Short('h') => return Ok(Request::Help),
            Arg::Long("version") | Arg::Short('V') => return Ok(Request::Version),
            Arg::Long("check") => options.check = true,
            Arg::Long("profile") => options.profile = Some(value(&mut parser, "--profile <NAME>")?),
            Arg::Long("config-dir") => {
                options.directory = Some(value(&mut parser, "--config-dir <FOLDER>")?.into())
            }
            Arg::Long("set") => options
                .assignments
                .push(assignment(value(&mut parser, "--set <KEY=VALUE>")?)?),
            Arg::Long(name) => return Err(unknown(&format!("--{name}"), has_runner, follows_set)),
            Arg::Short(letter) => {
                return Err(unknown(&format!("-{letter}"), has_runner, follows_set));
            }
            Arg::Value(_) if !has_runner => {
                return Err("this application takes only options; quote a value that has spaces, and write a setting as `--set key=value`".into());
            }
            Arg::Value(first) => {
                let remaining = std::iter::once(first).chain(parser.raw_args().map_err(describe)?);
                options.remaining = remaining.enumerate().map(text).collect::<Result<_, _>>()?;
            }
        }
    }
    Ok(Request::Run(options))
}

/// Takes an option's value, but not the option after it.
fn value(parser: &mut Parser, usage: &str) -> Result<OsString, String> {
    parser
        .values()
        .ok()
        .and_then(|mut values| values.next())
        .ok_or_else(|| format!("`{usage}` is missing its value"))
}

fn assignment(argument: OsString) -> Result<(String, String), String> {
    let argument = argument
        .into_string()
        .map_err(|_| "the argument of `--set` is not valid UTF-8")?;
    match argument.split_once('=') {
        Some((key, value)) if !key.is_empty() => Ok((key.to_owned(), value.to_owned())),
        _ => Err("`--set` takes one argument of the form key=value".into()),
    }
}

fn text((index, argument): (usize, OsString)) -> Result<String, String> {
    argument.into_string().map_err(|_| {
        format!(
            "argument {} after the options is not valid UTF-8",
            index + 1
        )
    })
}

fn unknown(option: &str, has_runner: bool, follows_set: bool) -> String {
    // "--set key value" arrives as one option when a script quotes too much.
    let option = option.split(char::is_whitespace).next().unwrap_or(option);
    let near = OPTIONS
        .iter()
        .find(|known| option.len() > 3 && strsim::osa_distance(known, option) <= 2);
    match near {
        Some(&known) if known == option => {
            format!("`{known}` and its value must be separate arguments")
        }
        Some(known) => format!("unknown option `{option}`; did you mean `{known}`?"),
        None if follows_set => "the argument after `--set key=value` is not a known option; quote a value that has spaces".into(),
        None if has_runner => {
            format!("unknown option `{option}`; put `--` before options that are for the runner")
        }
        None => format!("unknown option `{option}`"),
    }
}

fn describe(error: lexopt::Error) -> String {
    match error {
        lexopt::Error::UnexpectedValue { option, .. } => format!("`{option}` takes no value"),
        _ => "the arguments cannot be read".into(),
    }
}
