//! The packages that several tests install.

use spicekit_stack::{
    Argument, Declaration, Definition, Dependency, Fault, Form, Handler, Install, Literal, Package,
    Provides, Reference, ValueKind, Written, WrittenForm, compile_with,
};

pub(crate) const fn package(id: &'static str) -> Package {
    Package {
        id,
        version: "1.0.0",
        ..Package::DEFAULT
    }
}

pub(crate) const INFERENCE: Package = Package {
    version: "0.3.4",
    spicekit: ">=0.1, <100",
    provides: &[
        Provides::Service("inference"),
        Provides::Contract("models", "2.1.0"),
    ],
    requires: &[Dependency::Package("store", "^1")],
    conflicts: &[Dependency::Service("offline")],
    operations: &["inference.embed", "inference.complete"],
    actions: &["models.unload"],
    resources: &["client"],
    agent_extensions: &["selector", "meter"],
    forms: &[PROVIDER, MODEL, LIMITS],
    handler: Some(Handler {
        tool: "inference-tool",
        name: "compile",
    }),
    metadata: &[(
        "tags",
        Literal::List(&[Literal::Text("größe \"x\"\n"), Literal::Null]),
    )],
    ..package("inference")
};

const PROVIDER: Form = Form {
    name: "provider",
    named: true,
    repeatable: true,
    required: true,
    arguments: &[Argument {
        name: "base_url",
        required: true,
        ..Argument::DEFAULT
    }],
    ..Form::DEFAULT
};

const MODEL: Form = Form {
    name: "model",
    named: true,
    repeatable: true,
    arguments: &[
        Argument {
            name: "id",
            positional: true,
            required: true,
            ..Argument::DEFAULT
        },
        Argument {
            name: "provider",
            kind: ValueKind::Word,
            ..Argument::DEFAULT
        },
        Argument {
            name: "stream",
            kind: ValueKind::Flag,
            ..Argument::DEFAULT
        },
        Argument {
            name: "stop",
            many: true,
            ..Argument::DEFAULT
        },
    ],
    references: &[Reference {
        argument: "provider",
        form: "provider",
    }],
    ..Form::DEFAULT
};

const LIMITS: Form = Form {
    name: "limits",
    arguments: &[
        Argument {
            name: "timeout",
            kind: ValueKind::Duration,
            ..Argument::DEFAULT
        },
        Argument {
            name: "tokens",
            kind: ValueKind::Integer,
            ..Argument::DEFAULT
        },
        Argument {
            name: "mode",
            allowed: &["strict", "loose"],
            ..Argument::DEFAULT
        },
    ],
    ..Form::DEFAULT
};

pub(crate) const STORE: Package = Package {
    resources: &["pool"],
    ..package("store")
};

pub(crate) fn named(form: &str, name: &str) -> WrittenForm {
    WrittenForm::new(form).positional(Written::word(name))
}

pub(crate) fn provider(name: &str) -> WrittenForm {
    named("provider", name).with("base_url", "http://127.0.0.1:8081/v1")
}

pub(crate) fn inference(model: &str) -> Install {
    let model = named("model", "fast")
        .positional(model)
        .with("provider", Written::word("local"))
        .positional(Written::word("stream"))
        .with("stop", Written::List(vec!["b".into(), "a".into()]));
    let limits = WrittenForm::new("limits")
        .with("timeout", "30s")
        .with("tokens", 512);
    Install::new(&INFERENCE)
        .form(provider("local"))
        .form(model)
        .form(limits)
}

/// Compiles with a handler whose result depends on the order in which it gets the forms.
pub(crate) fn compile(installs: Vec<Install>) -> Result<Definition, Vec<Fault>> {
    compile_with(
        &Declaration::new("Ai", "shop::ai", installs),
        |_, _, forms| Some(serde_json::json!({ "first": { "form": forms[0]["form"] } })),
    )
}

pub(crate) fn ai(model: &str) -> Definition {
    compile(vec![
        inference(model),
        STORE.into(),
        Install::legacy("shop::Clock", "0.2.0"),
    ])
    .unwrap()
}

/// Everything that the faults say.
pub(crate) fn show(faults: Vec<Fault>) -> String {
    let mut text = String::new();
    for fault in faults {
        text += &format!(
            "{fault}\n  at {} {:?}\n",
            fault.place.install, fault.place.part
        );
        for (place, role) in &fault.related {
            text += &format!("  and {} {:?}: {role}\n", place.install, place.part);
        }
        text.extend(fault.suggestion.map(|name| format!("  fix: {name}\n")));
    }
    text
}
