use expect_test::expect;
use serde_json::json;
use spicekit_stack::{
    Argument, Declaration, Form, FormSettings, Install, Package, Written, WrittenForm, compile_with,
};

use crate::packages::{INFERENCE, STORE, compile, inference, named, package, provider, show};

fn faults(forms: Vec<WrittenForm>) -> String {
    let install = forms
        .into_iter()
        .fold(Install::new(&INFERENCE), Install::form);
    show(compile(vec![install, STORE.into()]).unwrap_err())
}

#[test]
fn values_are_the_defaults_of_settings() {
    let defaults = inference("small").setting_defaults().into_iter();
    let lines = defaults.map(|it| {
        format!(
            "{} = {} from {}, {}\n",
            it.key, it.text, it.form, it.argument
        )
    });
    expect![[r#"
        inference.local.base-url = http://127.0.0.1:8081/v1 from 0, 1
        inference.fast.id = small from 1, 1
        inference.fast.provider = local from 1, 2
        inference.fast.stream = true from 1, 3
        inference.fast.stop = ["b","a"] from 1, 4
        inference.timeout = 30s from 2, 0
        inference.tokens = 512 from 2, 1
    "#]]
    .assert_eq(&lines.collect::<String>());
}

#[test]
fn every_bad_argument_is_reported() {
    expect![[r#"
        error[spice.stack.duplicate-form]: two `provider` forms are named `local`
          help: rename one
          at 0 Form(1)
          and 0 Form(0): the first is here
        error[spice.stack.unknown-argument]: `provider` has no argument `base_ulr`
          help: did you mean `base_url`?
          at 0 Argument(2, 1)
          fix: base_url
        error[spice.stack.invalid-argument]: `model` needs the argument `id`
          help: write `id = ".."`
          at 0 Form(3)
        error[spice.stack.dangling-reference]: no `provider` of this block is named `locl`
          help: did you mean `local`?
          at 0 Value(3, 1)
          fix: local
        error[spice.stack.invalid-argument]: `id` is given twice
          help: remove one
          at 0 Argument(4, 2)
          and 0 Argument(4, 1): it is first given here
        error[spice.stack.invalid-argument]: `model` does not take this value without a name
          help: it takes `id`, `provider`, `stream` and `stop`
          at 0 Argument(4, 3)
        error[spice.stack.invalid-argument]: `stop` takes a string
          help: write `stop = [".."]`
          at 0 Value(4, 4)
        error[spice.stack.invalid-argument]: `model` begins with a bare name in lower-case ASCII
          help: write `model(name, id = "..")`
          at 0 Form(5)
        error[spice.stack.dangling-reference]: no `provider` of this block is named `cloud`
          help: write `local` or `remote`
          at 0 Value(5, 1)
        error[spice.stack.invalid-argument]: `timeout` takes a duration such as "30s"
          help: write `timeout = "30s"`
          at 0 Value(6, 0)
        error[spice.stack.invalid-argument]: `tokens` takes a whole number
          help: write `tokens = 1`
          at 0 Value(6, 1)
        error[spice.stack.invalid-argument]: `mode` cannot be `strcit`
          help: did you mean `"strict"`?
          at 0 Value(6, 2)
          fix: "strict"
        error[spice.stack.duplicate-form]: `limits` is written twice
          help: keep one, with all the arguments
          at 0 Form(7)
          and 0 Form(6): the first is here
        error[spice.stack.invalid-argument]: `tokens` needs a value
          help: write `tokens = 1`
          at 0 Argument(7, 0)
        error[spice.stack.unknown-form]: `inference` has no form `retry`
          help: it has `provider`, `model` and `limits`
          at 0 Form(8)
    "#]]
    .assert_eq(&faults(vec![
        provider("local"),
        provider("local"),
        named("provider", "remote").with("base_ulr", "x"),
        named("model", "fast").with("provider", Written::word("locl")),
        named("model", "slow")
            .positional("a")
            .with("id", "b")
            .positional(7)
            .with("stop", Written::Other),
        WrittenForm::new("model")
            .with("id", "c")
            .with("provider", Written::word("cloud")),
        WrittenForm::new("limits")
            .with("timeout", "soon")
            .with("tokens", "9")
            .with("mode", "strcit"),
        WrittenForm::new("limits").positional(Written::word("tokens")),
        WrittenForm::new("retry"),
    ]));
}

#[test]
fn a_misspelt_or_missing_form_leaves_no_reference_dangling() {
    let model = named("model", "fast")
        .positional("small")
        .with("provider", Written::word("local"));
    expect![[r#"
        error[spice.stack.unknown-form]: `inference` has no form `provder`
          help: did you mean `provider`?
          at 0 Form(0)
          fix: provider
    "#]]
    .assert_eq(&faults(vec![named("provder", "local"), model.clone()]));
    expect![[r#"
        error[spice.stack.missing-form]: `inference` needs the form `provider`
          help: add `provider(name, base_url = "..");` to its block
          at 0 Install
    "#]]
    .assert_eq(&faults(vec![model]));
}

#[test]
fn forms_belong_to_their_own_package() {
    let legacy = Install::legacy("old_crate", "1.0.0").form(provider("local"));
    let installs = vec![
        inference("small"),
        Install::new(&STORE).form(provider("local")),
        legacy,
    ];
    expect![[r#"
        error[spice.stack.unknown-form]: `store` has no form `provider`
          help: it declares no form; remove the block
          at 1 Form(0)
        error[spice.stack.unknown-form]: `old_crate` has no form `provider`
          help: only a package with a manifest has forms; remove the block
          at 2 Form(0)
    "#]]
    .assert_eq(&show(compile(installs).unwrap_err()));
}

#[test]
fn two_forms_cannot_fill_one_setting() {
    const POOL: Form = Form {
        name: "pool",
        arguments: &[Argument {
            name: "url",
            ..Argument::DEFAULT
        }],
        settings: FormSettings::Under("db"),
        ..Form::DEFAULT
    };
    let install = |id| {
        Install::new(&Package {
            forms: &[POOL],
            ..package(id)
        })
        .form(WrittenForm::new("pool").with("url", id))
    };
    expect![[r#"
        error[spice.stack.duplicate-form]: two forms give the default of the setting `db.url`
          help: remove one value, or rename one form
          at 1 Argument(0, 0)
          and 0 Argument(0, 0): the other is here
    "#]]
    .assert_eq(&show(
        compile(vec![install("a"), install("b")]).unwrap_err(),
    ));
}

#[test]
fn a_handler_gives_only_portable_data() {
    let declaration = Declaration::new("Ai", "shop", [inference("small"), STORE.into()]);
    let deep = (0..40).fold(json!({}), |inner, _| json!({ "a": inner }));
    let results = [
        json!([]),
        json!({ "a": [0.5] }),
        json!({ "a": u64::MAX }),
        deep,
        json!({ "a": vec![0; 10_000] }),
    ];
    let messages = results
        .into_iter()
        .map(Some)
        .chain([None])
        .flat_map(|result| {
            let faults = compile_with(&declaration, |_, _, _| result.clone()).unwrap_err();
            faults
                .into_iter()
                .map(|fault| format!("{}: {}\n", fault.kind.code(), fault.message))
        });
    expect![[r#"
        spice.stack.not-portable: the result of the compile handler of `inference` is not a map
        spice.stack.not-portable: the result of the compile handler of `inference` holds 0.5 at `/a/0`, which is not a 64-bit whole number
        spice.stack.not-portable: the result of the compile handler of `inference` holds 18446744073709551615 at `/a`, which is not a 64-bit whole number
        spice.stack.not-portable: the result of the compile handler of `inference` nests deeper than 32
        spice.stack.not-portable: the result of the compile handler of `inference` holds over 10000 values
        spice.stack.handler-failed: the compile handler of `inference` gave no result
    "#]].assert_eq(&messages.collect::<String>());
}
