//! Reads typed settings: the fields of settings structs, and single injected values.

use std::collections::BTreeMap;

use heck::{ToKebabCase, ToSnakeCase};
use serde::Deserialize;
use spicekit_sdk::Argument;
use spicekit_source::{
    ItemId, Type,
    syntax::{Expr, ExprKind, ItemKind},
};

use super::{
    Catalog,
    injection::Wanted,
    literals,
    naming::associated,
    providers::{FIELD_CONSTRUCTOR, default_name},
};
use crate::{
    annotations::{Contribution, arguments},
    codes::Code,
    known, literal,
    model::{Absent, BeanId, Recipe, Setting},
    site::Site,
};

pub(super) const INVALID: Code = Code {
    id: "spice.settings.invalid",
    explanation: "A setting's key is made of lower-case words, joined by `-` and grouped by `.`, \
        and the group `spice` is Spicekit's. Its variable is a portable environment name. Its \
        default is a literal that fits its type. A setting that is injected by itself is `Clone`.",
};
pub(super) const CONFLICT: Code = Code {
    id: "spice.settings.conflict",
    explanation: "Each key and each environment variable belongs to one setting, no key is also a \
        group of other keys, and a settings struct has no second provider. Rename one side with \
        `#[setting(key = \"…\")]` or `#[setting(env = \"…\")]`.",
};

pub(crate) const HELPER: [Argument; 3] = [
    Argument {
        name: "default",
        about: "Its value when no source sets it: a literal or, with no value, the type's `Default`.",
        ..Argument::DEFAULT
    },
    Argument {
        name: "env",
        about: "Its environment variable, in place of the one made from its key.",
        ..Argument::DEFAULT
    },
    Argument {
        name: "key",
        about: "Its key, after the struct's prefix. By default, the field's name in kebab case.",
        ..Argument::DEFAULT
    },
];

/// The variables that the generated command reads for itself.
const COMMAND_VARIABLES: [&str; 2] = ["SPICE_PROFILE", "SPICE_CONFIG_DIR"];

/// A `Setting` literal of the run time.
#[derive(Default, Deserialize)]
#[serde(default)]
struct BuiltIn {
    key: String,
    variable: String,
    type_name: String,
    default: Option<String>,
    secret: bool,
    about: String,
}

impl<'a> Catalog<'a> {
    pub(super) fn add_settings_struct(&mut self, found: &Contribution) -> Option<BeanId> {
        let (context, item) = (self.context, found.item);
        let ItemKind::Struct(fields) = &context.program.item(item).kind else {
            return None;
        };
        self.injected.insert(item);
        let prefix = found.values.text("prefix")?;
        self.check_key(prefix, &found.site_of("prefix"))?;
        self.check_serde_attributes(item, &fields.fields);
        let mut settings = Vec::new();
        for wanted in fields.fields.iter().map(Wanted::from) {
            let ty = self
                .refuse_qualifiers(item, wanted, "the fields of this struct are settings")
                .and(context.resolve(item, wanted.ty));
            if let Some(setting) =
                ty.and_then(|ty| self.read_setting(item, wanted, &ty, Some(prefix)))
            {
                settings.push(self.model.settings.len());
                self.model.settings.push(setting);
            }
        }
        let (ty, site) = (self.own_type(item)?, context.name_site(item));
        let constructor = associated(&self.type_name(&ty, &site), FIELD_CONSTRUCTOR);
        let id = self.add_bean(
            item,
            &found.site,
            default_name(&ty),
            (&ty, &site),
            Recipe::Settings {
                constructor,
                fields: settings,
            },
        );
        self.model.beans[id].options.clone = self.is_clone(item, &ty);
        Some(id)
    }

    /// The bean that holds the setting which a parameter names. Equal requests share one.
    pub(super) fn add_single_setting(
        &mut self,
        item: ItemId,
        wanted: Wanted<'a>,
        ty: &Type,
    ) -> Option<BeanId> {
        let setting = self.read_setting(item, wanted, ty, None)?;
        self.check_clone(ty, &self.context.site(item, wanted.ty.span))?;
        let shared = self
            .single_settings
            .get(&setting.key)
            .into_iter()
            .flatten()
            .copied()
            .find(|&id| {
                let bean = &self.model.beans[id];
                let Recipe::Setting(other) = bean.recipe else {
                    return false;
                };
                let other = &self.model.settings[other];
                bean.ty().key == *ty
                    && (&other.key, &other.variable, &other.absent)
                        == (&setting.key, &setting.variable, &setting.absent)
            });
        shared.or_else(|| {
            let (name, site) = (
                setting.key.to_snake_case(),
                self.context.site(item, wanted.ty.span),
            );
            self.single_settings
                .entry(setting.key.clone())
                .or_default()
                .push(self.model.beans.len());
            self.model.settings.push(setting);
            let id = self.add_bean(
                item,
                &site,
                name,
                (ty, &site),
                Recipe::Setting(self.model.settings.len() - 1),
            );
            self.model.beans[id].options.clone = true;
            Some(id)
        })
    }

    fn read_setting(
        &self,
        item: ItemId,
        wanted: Wanted<'a>,
        ty: &Type,
        prefix: Option<&str>,
    ) -> Option<Setting> {
        let context = self.context;
        let site = context.site(item, wanted.name.map_or(wanted.ty.span, |name| name.span));
        // A default may be any literal, or the bare word, so it is taken out before the usual check.
        let mut written: Vec<Expr> = wanted
            .helpers("setting")
            .flat_map(|helper| helper.arguments.iter().cloned())
            .collect();
        let mut absent = if known::standard(ty, "Option").is_some() {
            Absent::Optional
        } else {
            Absent::Required
        };
        for argument in &mut written {
            match &mut argument.kind {
                ExprKind::Path(path) if path.as_ident() == Some("default") => {
                    absent = Absent::TypeDefault;
                    let value = Box::new(Expr {
                        kind: ExprKind::Text(String::new()),
                        span: argument.span,
                    });
                    argument.kind = ExprKind::Assign {
                        name: path.segments[0].name.clone(),
                        value,
                    };
                }
                ExprKind::Assign { name, value } if name.text == "default" => {
                    absent = Absent::Text(self.default_text(ty, value, &site.with(value.span))?);
                    value.kind = ExprKind::Text(String::new());
                }
                _ => {}
            }
        }
        if let Some(value) = wanted
            .helpers("setting")
            .find_map(|helper| helper.value.as_ref())
        {
            let diagnostic =
                arguments::INVALID.error(&site.with(value.span), "arguments go in parentheses");
            return context.reject(diagnostic.help("write `#[setting(default = …)]`"));
        }
        let values = arguments::check(
            context,
            &site,
            "setting",
            &HELPER.each_ref().map(Into::into),
            &written,
        )?;
        let site_of = |name| site.with(values.span(name).unwrap_or(site.span));

        let key = match (prefix, values.text("key"), wanted.name) {
            (Some(prefix), Some(key), _) => format!("{prefix}.{key}"),
            (Some(prefix), None, Some(name)) => format!("{prefix}.{}", name.text.to_kebab_case()),
            (None, Some(key), _) => key.to_owned(),
            _ => {
                return context.reject(
                    INVALID
                        .error(&site, "this setting has no key")
                        .help("write `#[setting(key = \"group.name\")]`"),
                );
            }
        };
        self.check_key(&key, &site_of("key"))?;
        let variable = match values.text("env") {
            None => format!("SPICE_{}", key.replace(['.', '-'], "_").to_uppercase()),
            Some(name) if is_variable(name) => name.to_owned(),
            Some(_) => {
                let diagnostic = INVALID.error(
                    &site_of("env"),
                    "this cannot be the name of an environment variable",
                );
                return context.reject(
                    diagnostic.help("use letters, digits and `_`, as in \"DATABASE_URL\""),
                );
            }
        };
        if let Type::Reference { .. } = ty {
            let diagnostic = INVALID.error(
                &site.with(wanted.ty.span),
                "a setting cannot be a reference",
            );
            return context.reject(diagnostic.help("take an owned type, such as `String`"));
        }
        let secret = ty.definitions().iter().any(|part| {
            part.name() == "Secret" && part.package().is_some_and(|owner| owner.framework)
        });
        let about = wanted
            .docs
            .lines()
            .map(str::trim)
            .skip_while(|line| line.is_empty())
            .take_while(|line| !line.is_empty());
        let about = about.collect::<Vec<_>>().join(" ");
        self.install_setting(
            item,
            ty,
            Setting {
                key,
                variable,
                type_name: without_modules(&context.program.display(ty)),
                absent,
                secret,
                about,
                is_generated: false,
                site: Some(site),
                provenance: None,
            },
        )
    }

    fn default_text(&self, ty: &Type, value: &Expr, site: &Site) -> Option<String> {
        let Some(text) = literals::text_of(value) else {
            let diagnostic = INVALID.error(
                site,
                "a default is a string, a number, `true`, `false` or a list of those",
            );
            return self.context.reject(diagnostic.help(
                "write it as in a settings file, or write `default` alone for the type's `Default`",
            ));
        };
        match literals::expectation(ty, value) {
            Some(expected) => self.context.reject(
                INVALID
                    .error(site, "this default does not fit the setting's type")
                    .help(format!("write {expected}")),
            ),
            None => Some(text),
        }
    }

    pub(super) fn check_key(&self, key: &str, site: &Site) -> Option<()> {
        let is_word = |word: &str| {
            !word.is_empty()
                && word
                    .chars()
                    .all(|letter| letter.is_alphanumeric() && !letter.is_uppercase())
        };
        let help = if !key.split(['.', '-']).all(is_word) {
            "use lower-case words, joined by `-` and grouped by `.`, as in \"payments.api-key\""
        } else if key.split('.').next() == Some("spice") {
            "choose another group: `spice` is for Spicekit's own settings"
        } else {
            return Some(());
        };
        self.context.reject(
            INVALID
                .error(site, format!("`{}` cannot be a key", key.escape_debug()))
                .help(help),
        )
    }

    fn is_clone(&self, item: ItemId, ty: &Type) -> bool {
        self.derives(item, "Clone") || self.has_impl_named(ty, &["Clone"])
    }

    pub(super) fn derives(&self, item: ItemId, wanted: &str) -> bool {
        self.context.program.item(item).derive(wanted).is_some()
    }

    /// Adds the run time's own settings, and reports every clash.
    pub(super) fn check_settings(&mut self) {
        for list in self.model.built_in_settings() {
            let constant = self
                .target
                .and_then(|target| self.context.program.exported_value(target.facade.0, list));
            let decoded = constant.and_then(|constant| {
                literal::decode::<Vec<BuiltIn>>(self.context, constant, &["check"])
            });
            self.model
                .settings
                .extend(decoded.into_iter().flatten().map(|setting| {
                    let BuiltIn {
                        key,
                        variable,
                        type_name,
                        default,
                        secret,
                        about,
                    } = setting;
                    Setting {
                        key,
                        variable,
                        type_name,
                        absent: default.map_or(Absent::Optional, Absent::Text),
                        secret,
                        about,
                        is_generated: false,
                        site: None,
                        provenance: None,
                    }
                }));
        }
        self.report_clashes();
        for bean in self
            .model
            .beans
            .iter()
            .filter(|bean| matches!(bean.recipe, Recipe::Settings { .. }))
        {
            let others = self
                .by_type
                .get(&bean.ty().key)
                .filter(|_| bean.further_stack().is_none())
                .into_iter()
                .flatten()
                .map(|&id| &self.model.beans[id]);
            for other in others.filter(|other| !std::ptr::eq(*other, bean)) {
                self.context.report(
                    CONFLICT
                        .error(
                            &other.declaration.site,
                            format!(
                                "`{}` is bound from settings, so nothing else can provide it",
                                bean.ty().display
                            ),
                        )
                        .related(&bean.annotation, "it is declared as settings here")
                        .help("remove one of the two; a test can override the bean"),
                );
            }
        }
    }

    fn report_clashes(&self) {
        let clash = |own: &Setting, other: Option<&Setting>, message: String, argument: &str| {
            let Some(site) = &own.site else { return };
            let mut diagnostic = CONFLICT.error(site, message);
            diagnostic = match &own.provenance {
                None => diagnostic.help(format!("choose another with `#[setting({argument} = \"…\")]`")),
                Some(provenance) => diagnostic
                    .related(&provenance.site, format!("`{}` is installed here", provenance.package))
                    .help("rename one of the two, or install a package in a further Stack, whose keys start with its name"),
            };
            if let Some(site) = other.and_then(|other| other.site.as_ref()) {
                diagnostic = diagnostic.related(site, "this is the other setting");
            }
            self.context.report(diagnostic);
        };
        let mut settings: Vec<&Setting> = self.model.settings.iter().collect();
        // The later of two is blamed, and that should be one which the user can edit.
        settings.sort_by_key(|setting| (setting.site.is_some(), setting.provenance.is_none()));
        let (mut keys, mut variables) = (BTreeMap::new(), BTreeMap::new());
        for &setting in &settings {
            let (key, variable) = (setting.key.as_str(), setting.variable.as_str());
            if let Some(other) = keys.insert(key, setting) {
                clash(
                    setting,
                    Some(other),
                    format!("two settings have the key `{key}`"),
                    "key",
                );
            } else if let Some(other) = variables.insert(variable, setting) {
                clash(
                    setting,
                    Some(other),
                    format!("`{key}` and `{}` are both set by `{variable}`", other.key),
                    "env",
                );
            } else if COMMAND_VARIABLES.contains(&variable) {
                clash(
                    setting,
                    None,
                    format!("`{key}` is set by `{variable}`, which the command reads for itself"),
                    "env",
                );
            }
        }
        for &setting in &settings {
            let key = &setting.key;
            if let Some(group) = key
                .match_indices('.')
                .find_map(|(at, _)| keys.get(&key[..at]))
            {
                clash(
                    setting,
                    Some(group),
                    format!(
                        "`{key}` is inside `{}`, which is a setting itself",
                        group.key
                    ),
                    "key",
                );
            }
            if let Some(secret) = setting
                .variable
                .strip_suffix("_FILE")
                .and_then(|stem| variables.get(stem))
                .filter(|other| other.secret)
            {
                clash(
                    setting,
                    Some(secret),
                    format!(
                        "`{}` sets `{key}`, and also names the file of the secret `{}`",
                        setting.variable, secret.key
                    ),
                    "env",
                );
            }
        }
    }
}

fn is_variable(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

/// `Vec<a::B>` as `Vec<B>`.
fn without_modules(display: &str) -> String {
    let mut pieces: Vec<&str> = display.split("::").collect();
    let last = pieces.pop().unwrap_or_default();
    let kept = pieces.into_iter().map(|piece| {
        piece.trim_end_matches(|letter: char| letter.is_alphanumeric() || letter == '_')
    });
    kept.chain([last]).collect()
}
