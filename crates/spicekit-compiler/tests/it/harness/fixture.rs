//! Reads the text of a fixture.

use std::collections::BTreeMap;

#[derive(Clone)]
pub(crate) struct Fixture {
    pub(crate) packages: Vec<PackageSection>,
    pub(crate) selections: Vec<Header>,
}

#[derive(Clone)]
pub(crate) struct PackageSection {
    pub(crate) header: Header,
    pub(crate) files: Vec<(Header, String)>,
}

/// The words of a section's first line.
#[derive(Clone, Debug)]
pub(crate) struct Header {
    pub(crate) line: String,
    pub(crate) words: Vec<String>,
    options: BTreeMap<String, String>,
}

impl Header {
    fn parse(line: &str) -> Self {
        let (mut words, mut options) = (Vec::new(), BTreeMap::new());
        for word in line.split_whitespace() {
            match word.split_once('=') {
                Some((name, value)) => drop(options.insert(name.to_owned(), value.to_owned())),
                None => words.push(word.replace("%20", " ")),
            }
        }
        Self {
            line: line.trim().to_owned(),
            words,
            options,
        }
    }

    /// The folder of a package, or the path of a file.
    pub(crate) fn subject(&self) -> &str {
        &self.words[0]
    }

    pub(crate) fn flag(&self, name: &str) -> bool {
        self.words[1..].iter().any(|word| word == name)
    }

    pub(crate) fn option(&self, name: &str) -> Option<&str> {
        self.options.get(name).map(String::as_str)
    }

    pub(crate) fn list(&self, name: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.option(name)
            .into_iter()
            .flat_map(|values| values.split(','))
    }
}

impl Fixture {
    pub(crate) fn parse(text: &str) -> Self {
        let package = |line: &str| PackageSection {
            header: Header::parse(line),
            files: Vec::new(),
        };
        let (mut packages, mut selections) = (Vec::new(), Vec::new());
        for section in format!("\n{text}").split("\n--- ").skip(1) {
            let (line, body) = section.split_once('\n').unwrap_or((section, ""));
            match line.split_once(' ') {
                Some(("package", rest)) => packages.push(package(rest)),
                Some(("select", rest)) => selections.push(Header::parse(rest)),
                _ => {
                    if packages.is_empty() {
                        packages.push(package("shop"));
                    }
                    let files = &mut packages.last_mut().unwrap().files;
                    files.push((
                        Header::parse(line),
                        format!("{}\n", body.trim_end_matches('\n')),
                    ));
                }
            }
        }
        packages.iter_mut().for_each(PackageSection::supply_main);
        if selections.is_empty() {
            selections.push(Header::parse(packages[0].header.subject()));
        }
        Self {
            packages,
            selections,
        }
    }
}

impl PackageSection {
    /// The crate roots, each with its name if it is a binary.
    pub(crate) fn roots(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        self.files.iter().filter_map(|(file, _)| {
            let binary = match file.subject().split('/').collect::<Vec<_>>()[..] {
                ["src", "lib.rs"] => None,
                ["src", "main.rs"] => Some(self.name()),
                ["src", "bin", name, "main.rs"] => Some(name),
                ["src", "bin", name] => Some(name.trim_end_matches(".rs")),
                _ => return None,
            };
            Some((file.subject(), binary))
        })
    }

    pub(crate) fn name(&self) -> &str {
        self.header.option("name").unwrap_or(self.header.subject())
    }

    fn supply_main(&mut self) {
        if self.roots().next().is_some() {
            return;
        }
        let modules = self
            .files
            .iter()
            .filter_map(|(file, _)| file.subject().strip_prefix("src/")?.strip_suffix(".rs"));
        let mut text: String = modules
            .filter(|name| !name.contains('/'))
            .map(|name| format!("mod {name};\n"))
            .collect();
        text.push_str("mod spicegen;\n\n#[spicekit::application]\nfn main() -> std::process::ExitCode {\n    spicegen::main()\n}\n");
        self.files.push((Header::parse("src/main.rs"), text));
    }
}

/// A file's text as its flags say to save it.
pub(crate) fn saved(file: &Header, text: &str) -> Vec<u8> {
    let mark = if file.flag("bom") { "\u{feff}" } else { "" };
    let text = format!(
        "{mark}{}",
        text.replace('\n', if file.flag("crlf") { "\r\n" } else { "\n" })
    );
    match file.flag("latin1") {
        true => text
            .chars()
            .map(|letter| u8::try_from(letter).unwrap())
            .collect(),
        false => text.into_bytes(),
    }
}
