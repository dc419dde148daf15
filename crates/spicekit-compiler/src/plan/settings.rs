//! Renders the schema of settings, and the functions that bind them to their structs.

use super::{
    code::{Code, call, list, string},
    spelling::plain,
    units::Units,
    writer::Writer,
};
use crate::{
    identifiers::Names,
    model::{Absent, Bean, Model, Recipe, Setting, SettingId},
};

/// The name of each setting's constant.
pub(super) fn constant_names(model: &Model) -> Vec<String> {
    let mut names = Names::default();
    let name = |setting: &Setting| {
        // Through upper case first, in which two keys may be one.
        let name = names.claim(&setting.key.to_uppercase().to_lowercase());
        // In a script without cases, the constant would have the name of its function or variable.
        match name.to_uppercase() {
            same if same == name => format!("{same}_SETTING"),
            upper => upper,
        }
    };
    model.settings.iter().map(name).collect()
}

/// A reference to the constant of a setting that the compiler made, from any generated file.
pub(super) fn generated_constant(model: &Model, key: &str) -> String {
    let mut named = model.settings.iter().zip(constant_names(model));
    let name = named.find_map(|(setting, name)| (setting.key == key).then_some(name));
    format!("&crate::spicegen::settings::{}", name.unwrap_or_default())
}

fn settings_of(bean: &Bean) -> &[SettingId] {
    match &bean.recipe {
        Recipe::Settings { fields, .. } => fields,
        Recipe::Setting(setting) => std::slice::from_ref(setting),
        Recipe::Call(_) => &[],
    }
}

pub(super) fn render(model: &Model, units: &Units, facade: &str) -> Writer {
    let constants = constant_names(model);
    let mut bound: Vec<&Bean> = model
        .beans
        .iter()
        .filter(|bean| !matches!(bean.recipe, Recipe::Call(_)))
        .collect();
    bound.sort_by_key(|bean| bean.slot());
    let built_in = model.built_in_settings().into_iter();
    let mut groups: Vec<Code> = built_in
        .map(|list| format!("{facade}::{list}").into())
        .collect();
    groups.extend(bound.iter().map(|bean| {
        list(
            "&[",
            settings_of(bean)
                .iter()
                .map(|&id| units.path(bean, &constants[id])),
            "]",
        )
    }));

    let generated: Vec<_> = model
        .settings
        .iter()
        .zip(&constants)
        .filter(|(setting, _)| setting.is_generated)
        .collect();
    if !generated.is_empty() {
        groups.push(list("&[", generated.iter().map(|(_, name)| *name), "]"));
    }

    let mut out = Writer::new(
        "settings.rs",
        "settings",
        "Binds every setting before any bean is built.",
    );
    out.assign(
        "pub(super) const SCHEMA: &[&[Setting]]",
        &list("&[", groups, "]"),
    );
    for (setting, name) in generated {
        out.gap();
        write_constant(&mut out, setting, name);
    }
    out.gap();
    let parameters = match bound.is_empty() {
        true => ["_: &mut Components", "_: &mut Binder<'_>"],
        false => ["beans: &mut Components", "binder: &mut Binder<'_>"],
    };
    out.function("pub(super) fn bind", &parameters, None, |out| {
        for bean in bound {
            let method = if bean.deferred {
                "binder.defer"
            } else {
                "binder.bind"
            };
            out.expression(
                &call(
                    method,
                    [
                        format!("&mut beans.{}", bean.slot()),
                        units.path(bean, bean.slot()),
                    ],
                ),
                ";",
            );
        }
    });
    out
}

pub(super) fn write_binder(out: &mut Writer, model: &Model, bean: &Bean, constants: &[String]) {
    let settings = settings_of(bean);
    for &id in settings {
        write_constant(out, &model.settings[id], &constants[id]);
        out.gap();
    }
    let read = |id: SettingId| {
        let method = if model.settings[id].absent == Absent::TypeDefault {
            "binder.value_or_default"
        } else {
            "binder.value"
        };
        call(method, [format!("&{}", constants[id])])
    };
    let parameter = if settings.is_empty() {
        "_: &mut Binder<'_>"
    } else {
        "binder: &mut Binder<'_>"
    };
    let output = format!("Option<{}>", plain(&bean.ty().spelling));
    out.line(
        "/// Reads each setting before it gives up, so that all problems are reported together.",
    );
    out.function(
        &format!("pub(crate) fn {}", bean.slot()),
        &[parameter],
        Some(&output),
        |out| {
            let Recipe::Settings { constructor, .. } = &bean.recipe else {
                return out.expression(&read(settings[0]), "");
            };
            let mut names = Names::reserving(&["binder"]);
            let mut arguments = Vec::new();
            for &id in settings {
                let name = names.claim(
                    model.settings[id]
                        .key
                        .rsplit('.')
                        .next()
                        .unwrap_or_default(),
                );
                out.assign(format!("let {name}"), &read(id));
                arguments.push(name + "?");
            }
            out.expression(&call("Some", [call(constructor, arguments)]), "");
        },
    );
}

fn write_constant(out: &mut Writer, setting: &Setting, name: &str) {
    out.block(
        format!("pub(crate) const {name}: Setting = Setting {{"),
        "};",
        |out| {
            out.line(format!("key: {},", string(&setting.key)));
            out.line(format!("variable: {},", string(&setting.variable)));
            out.line(format!("type_name: {},", string(&setting.type_name)));
            match &setting.absent {
                Absent::Required => out.line("required: true,"),
                Absent::Text(text) => out.line(format!("default: Some({}),", string(text))),
                Absent::Optional | Absent::TypeDefault => {}
            }
            if setting.secret {
                out.line("secret: true,");
            }
            if !setting.about.is_empty() {
                out.line(format!("about: {},", string(&setting.about)));
            }
            if setting.is_generated {
                let check = out.import("check");
                out.line(format!("check: Some({check}::<{}>),", setting.type_name));
            }
            out.line("..Setting::DEFAULT");
        },
    );
}
