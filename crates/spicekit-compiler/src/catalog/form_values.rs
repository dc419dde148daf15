//! Makes the values of forms the defaults of settings, and keeps secrets out of them.

use heck::{ToKebabCase, ToShoutySnakeCase};
use spicekit_source::{
    ItemId, Program, Type,
    syntax::{Expr, ExprKind, ItemKind},
};
use spicekit_stack::SettingDefault;

use super::{Catalog, literals::expectation, settings};
use crate::{
    codes::Code,
    known,
    membership::Installation,
    model::{Absent, Setting},
    site::Site,
    stacks::Install,
};

pub(super) const SECRET_IN_FORM: Code = Code {
    id: "spice.settings.secret-in-form",
    explanation: "A form's values are part of the source, of the generated code and of the Stack's \
        digest, so none can be the default of a `Secret` setting. Leave the argument out, and give \
        the secret at run time: in the environment, in a file, or with `--set`.",
};

impl Catalog<'_> {
    /// Gives a package's setting its installation's form values, and its name in a further Stack.
    pub(super) fn install_setting(
        &self,
        item: ItemId,
        ty: &Type,
        mut setting: Setting,
    ) -> Option<Setting> {
        let declared_key = setting.key.clone();
        let installation = self.installation(item);
        if let Some(Installation { provenance, .. }) = installation {
            if !provenance.is_main {
                let stack = provenance.stack.to_shouty_snake_case();
                setting.key = format!("{}.{}", provenance.stack.to_kebab_case(), setting.key);
                setting.variable = match setting.variable.strip_prefix("SPICE_") {
                    Some(rest) => format!("SPICE_{stack}_{rest}"),
                    None => format!("{stack}_{}", setting.variable),
                };
            }
            setting.provenance = Some(provenance.clone());
        }
        self.refuse_secrets(&declared_key, ty, &setting)?;
        let Some(Installation { install, .. }) = installation else {
            return Some(setting);
        };
        if let Some((value, site)) = install.setting_defaults.get(&declared_key) {
            if let Some(expected) = expectation(ty, &literal_of(&value.text, site)) {
                let message = format!("this value does not fit the setting `{}`", setting.key);
                return self.context.reject(
                    settings::INVALID
                        .error(site, message)
                        .related(setting.site.as_ref()?, "this is the setting")
                        .help(format!("write {expected}")),
                );
            }
            setting.absent = Absent::Text(value.text.clone());
        } else if let Some(table) = table_of(install, &declared_key) {
            setting.absent = Absent::Text(table);
        }
        Some(setting)
    }

    /// Any form of the Stack counts, since a value is in generated code whether or not it is used.
    fn refuse_secrets(&self, declared_key: &str, ty: &Type, setting: &Setting) -> Option<()> {
        let installs = self.members.installs_within(self.within);
        let mut values = installs.flat_map(|install| values_under(install, declared_key));
        let Some((path, _, site)) =
            values.find(|(path, ..)| is_secret_at(self.context.program, ty, path))
        else {
            return Some(());
        };
        let (key, variable) = (&setting.key, &setting.variable);
        let (key, help) = match path.is_empty() {
            true => (
                key.clone(),
                format!("remove this value, and set `{variable}` or `{variable}_FILE` at run time"),
            ),
            false => (
                format!("{key}.{}", path.join(".")),
                format!("remove this value, and give the table `{key}` at run time"),
            ),
        };
        self.context.reject(
            SECRET_IN_FORM
                .error(
                    site,
                    format!("`{key}` is a secret, so a form cannot give it"),
                )
                .related(setting.site.as_ref()?, "this is the setting")
                .help(help),
        )
    }
}

/// The form values at a key or inside it, each with the names that lead from the key to it.
fn values_under<'a>(
    install: &'a Install,
    key: &'a str,
) -> impl Iterator<Item = (Vec<&'a str>, &'a SettingDefault, &'a Site)> {
    let values = install.setting_defaults.values();
    values.filter_map(move |(value, site)| {
        let rest = value.key.strip_prefix(key)?;
        let path = value.written_key.split('.').skip(key.split('.').count());
        (rest.is_empty() || rest.starts_with('.')).then(|| (path.collect(), value, site))
    })
}

/// The form values inside a key, as one inline table. This is how named forms fill a map.
fn table_of(install: &Install, key: &str) -> Option<String> {
    let entries = values_under(install, key).map(|(path, value, _)| {
        let names: Vec<_> = path.iter().map(|name| format!("\"{name}\"")).collect();
        format!("{} = {}", names.join("."), value.toml)
    });
    let entries: Vec<_> = entries.collect();
    (!entries.is_empty()).then(|| format!("{{ {} }}", entries.join(", ")))
}

/// Whether the part of a type at these keys of maps and names of fields holds a `Secret`.
fn is_secret_at(program: &Program, ty: &Type, path: &[&str]) -> bool {
    let Type::Named {
        definition,
        arguments,
    } = ty
    else {
        return false;
    };
    if known::framework(ty, "Secret").is_some() {
        return true;
    }
    let is_map = definition.name().ends_with("Map");
    if let (true, [_, value, ..], [_, rest @ ..]) = (is_map, &**arguments, path) {
        return is_secret_at(program, value, rest);
    }
    let item = program.definition_item(definition);
    let in_field = item
        .zip(path.split_first())
        .is_some_and(|(item, (name, rest))| {
            let ItemKind::Struct(fields) = &program.item(item).kind else {
                return false;
            };
            fields.fields.iter().any(|field| {
                let own = field.name.as_ref().map(|own| own.text.to_kebab_case());
                own == Some(name.to_kebab_case())
                    && program
                        .resolve_type(item, &field.ty)
                        .is_ok_and(|ty| is_secret_at(program, &ty, rest))
            })
        });
    in_field
        || arguments
            .iter()
            .any(|inner| is_secret_at(program, inner, path))
}

/// A form's value as the literal that a default would be, so that a list is checked by element.
fn literal_of(text: &str, site: &Site) -> Expr {
    let literal = |kind| Expr {
        kind,
        span: site.span,
    };
    let element = |value: serde_json::Value| {
        literal(ExprKind::Text(
            value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned),
        ))
    };
    literal(match serde_json::from_str::<Vec<serde_json::Value>>(text) {
        Ok(elements) => ExprKind::List(elements.into_iter().map(element).collect()),
        Err(_) => ExprKind::Text(text.to_owned()),
    })
}
