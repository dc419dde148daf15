//! Writes the model of an application, one fact a line. What has its default value is left out.

use spicekit_compiler::{
    Application,
    model::{
        Access, Bean, Call, Dependency, Method, Model, Recipe, RouteArgument, Scope, Shape, Stack,
    },
};

pub(crate) fn application(application: &Application) -> String {
    let mut lines = vec![format!(
        "application {} in {}/{}",
        application.binary, application.package, application.generated_directory
    )];
    for section in [
        beans,
        settings,
        routes,
        duties,
        features,
        requirements,
        omissions,
        stacks,
        modules,
    ] {
        lines.extend(section(&application.model));
    }
    lines.join("\n  ")
}

fn modules(model: &Model) -> Vec<String> {
    let mut lines = Vec::new();
    for module in &model.modules.modules {
        lines.push(format!("module {}", module.members.join(", ")));
        for interface in &module.interfaces {
            lines.push(format!(
                "  interface {} = {}",
                interface.name, interface.path
            ));
        }
        lines.extend(module.allowed.iter().map(|api| format!("  may use {api}")));
        for observed in &module.observed {
            lines.push(format!("  uses {}", observed.api));
            lines.extend(observed.edges.iter().map(|edge| {
                let line = edge.site.locate().range.start.line;
                format!("    {}:{line} «{}»", edge.from, edge.site.text())
            }));
        }
    }
    if !model.modules.unassigned.is_empty() {
        lines.push(format!(
            "unassigned {}",
            model.modules.unassigned.join(", ")
        ));
    }
    lines
}

fn beans(model: &Model) -> Vec<String> {
    let mut lines = Vec::new();
    for bean in model.order.iter().map(|&id| &model.beans[id]) {
        lines.push(format!(
            "{}: {} = {}{}",
            bean.name,
            bean.ty().spelling,
            recipe(model, bean),
            traits(bean)
        ));
        lines.extend(
            bean.exposures[1..]
                .iter()
                .map(|view| format!("  as {}: {}", view.slot, view.ty.spelling)),
        );
        lines.extend(
            bean.dependencies
                .iter()
                .map(|wanted| dependency(model, wanted)),
        );
        for (role, found) in [
            ("on_start", &bean.on_start),
            ("on_stop", &bean.on_stop),
            ("runner", &bean.runner),
        ] {
            lines.extend(
                found
                    .as_ref()
                    .map(|found| format!("  {role} {}", method(found))),
            );
        }
    }
    lines
}

fn recipe(model: &Model, bean: &Bean) -> String {
    match &bean.recipe {
        Recipe::Call(made) => format!(
            "{}{}",
            call(&made.call),
            marks([
                (made.returns_arc, "in an Arc"),
                (made.returns_cleanup, "with cleanup")
            ])
        ),
        Recipe::Settings { fields, .. } => {
            let keys: Vec<&str> = fields
                .iter()
                .map(|&field| model.settings[field].key.as_str())
                .collect();
            format!("settings({})", keys.join(", "))
        }
        Recipe::Setting(id) => format!("setting({})", model.settings[*id].key),
    }
}

fn traits(bean: &Bean) -> String {
    let options = &bean.options;
    marks([
        (bean.slot() != bean.name, &*format!("slot {}", bean.slot())),
        (
            !options.aliases.is_empty(),
            &format!("aliases {:?}", options.aliases),
        ),
        (
            !options.qualifiers.is_empty(),
            &format!("qualifiers {:?}", options.qualifiers),
        ),
        (options.order != 0, &format!("order {}", options.order)),
        (options.scope != Scope::Singleton, options.scope.word()),
        (options.primary, "primary"),
        (options.fallback, "fallback"),
        (options.clone, "clone"),
        (bean.deferred, "deferred"),
        (
            bean.provenance.is_some(),
            &bean
                .provenance
                .iter()
                .map(|origin| format!("from {origin}"))
                .collect::<String>(),
        ),
    ])
}

fn dependency(model: &Model, dependency: &Dependency) -> String {
    let slots: Vec<&str> = dependency
        .chosen
        .iter()
        .map(|&offer| model.exposure(offer).slot.as_str())
        .collect();
    let manner = marks([
        (
            dependency.shape != Shape::Single,
            &*format!("{:?}", dependency.shape),
        ),
        (
            dependency.access != Access::Shared,
            &format!("{:?}", dependency.access),
        ),
    ]);
    let gets = if slots.is_empty() {
        "nothing".to_owned()
    } else {
        slots.join(" + ")
    };
    format!(
        "  {} <- {gets}{manner}",
        dependency.name.as_deref().unwrap_or("_")
    )
}

fn method(method: &Method) -> String {
    let extra = marks([
        (method.receiver == Access::Shared, "on an Arc"),
        (method.returns_exit_code, "exit code"),
    ]);
    format!("{}{extra}, takes {:?}", call(&method.call), method.inputs)
}

fn call(call: &Call) -> String {
    format!(
        "{}{}",
        call.path,
        marks([(call.is_async, "async"), (call.fallible, "fallible")])
    )
}

/// The application's own settings. The built-in ones would repeat in every snapshot.
fn settings(model: &Model) -> Vec<String> {
    let own = model
        .settings
        .iter()
        .filter(|setting| setting.site.is_some());
    own.map(|setting| {
        let extra = marks([
            (setting.secret, "secret"),
            (!setting.about.is_empty(), &*format!("{:?}", setting.about)),
        ]);
        format!(
            "setting {}: {}, {}, {:?}{extra}",
            setting.key, setting.type_name, setting.variable, setting.absent
        )
    })
    .collect()
}

fn routes(model: &Model) -> Vec<String> {
    let mut lines = Vec::new();
    for route in &model.routes {
        lines.push(format!(
            "{} {} = {}",
            route.method,
            route.path,
            call(&route.call)
        ));
        lines.extend(route.arguments.iter().map(|argument| match argument {
            RouteArgument::Bean(wanted) => dependency(model, wanted),
            RouteArgument::Transaction {
                source,
                isolation,
                read_only,
            } => format!(
                "{}, to begin with {isolation:?}, read-only: {read_only}",
                dependency(model, source)
            ),
            RouteArgument::Scope => "  the request's scope".to_owned(),
            RouteArgument::State(wanted) => dependency(model, wanted) + " in State",
            RouteArgument::Extractor {
                name,
                reads_body,
                validated,
                ..
            } => format!(
                "  {name} from the request{}{}",
                if *reads_body { "'s body" } else { "" },
                if validated.is_some() {
                    ", validated"
                } else {
                    ""
                },
            ),
        }));
        lines.extend(
            route
                .cache
                .iter()
                .chain(&route.state)
                .map(|state| dependency(model, state)),
        );
        lines.extend(route.policy.iter().map(|policy| format!("  {policy:?}")));
    }
    lines
}

fn omissions(model: &Model) -> Vec<String> {
    let lines = model.omissions.iter().map(|default| {
        let ty: String = default
            .ty
            .iter()
            .map(|ty| format!(" as {}", ty.display))
            .collect();
        format!(
            "no {}{ty} from {}: it {}",
            default.name, default.provenance, default.reason
        )
    });
    lines.collect()
}

fn requirements(model: &Model) -> Vec<String> {
    model
        .requirements
        .iter()
        .flat_map(|need| {
            [
                format!("{:?}", need.purpose),
                dependency(model, &need.dependency),
            ]
        })
        .collect()
}

fn stacks(model: &Model) -> Vec<String> {
    let describe = |stack: &Stack| {
        let installations = stack.definition.installations.iter();
        let installations = installations.map(|installed| {
            let legacy = if installed.legacy { " (legacy)" } else { "" };
            format!("{} {}{legacy}", installed.id, installed.version)
        });
        format!(
            "stack {}{}: {}",
            stack.declaration.symbol.label(),
            marks([(stack.is_main, "main")]),
            installations.collect::<Vec<_>>().join(", ")
        )
    };
    model.stacks.iter().map(describe).collect()
}

fn marks<const N: usize>(marks: [(bool, &str); N]) -> String {
    marks
        .into_iter()
        .filter(|(applies, _)| *applies)
        .map(|(_, mark)| format!(", {mark}"))
        .collect()
}

fn features(model: &Model) -> Vec<String> {
    let exposed = model
        .features
        .management
        .iter()
        .map(|name| format!("exposes {name}"));
    exposed
        .chain(model.features.logging.then(|| "logs".to_owned()))
        .collect()
}

fn duties(model: &Model) -> Vec<String> {
    let duties = model.beans.iter().flat_map(|bean| &bean.duties);
    duties
        .map(|duty| {
            format!(
                "{} runs {}: {:?}",
                duty.name, duty.method.call.path, duty.trigger
            )
        })
        .collect()
}
