//! `spice stack`, and what a plain build makes of a package that has moved on.

use expect_test::expect;

use crate::project::{Project, building};

const APPLICATION: &str = r#"mod spicegen;
mod mail {
    use spicekit::{prelude::*, stack::{Form, *}};
    pub const PACKAGE: Package = Package {
        id: "mail",
        version: env!("CARGO_PKG_VERSION"),
        provides: &[Provides::Service("post")],
        forms: &[Form {
            name: "relay",
            named: true,
            arguments: &[Argument { name: "host", ..Argument::DEFAULT }],
            ..Form::DEFAULT
        }],
        ..Package::DEFAULT
    };
    #[component]
    pub struct Signature;
    #[component]
    pub struct Mailer;
}
mod parts {
    #[spicekit::bean]
    pub fn retries() -> u8 { 3 }
}
use parts::retries;
spicekit::stack! {
    Post {
        install retries;
        install mail { relay(local, host = "localhost"); }
    }
}
#[spicekit::bean]
fn own_signature(_: &mail::Mailer) -> mail::Signature { mail::Signature }
#[spicekit::application(stack = Post)]
fn main() -> std::process::ExitCode { spicegen::main() }
"#;

fn project() -> Project {
    let project = Project::new("shop");
    std::fs::remove_file(project.directory.join("src/lib.rs")).unwrap();
    project.write("src/main.rs", APPLICATION);
    project
}

#[test]
fn a_stack_is_shown_as_text_and_as_json() {
    expect![[r#"
        $ spice stack
        > shop::Post, the main Stack of shop
        >   digest 24c20b77fcbee0765d9501953eadac4ac296f2cc6a33fd90549e3d3c6b160b66
        >   mail 0.1.0
        >     digest    6103cc35f293bb3692e8e64fd0e42d982cdea2a91a8d75a616f3d89ad8bb8c3c
        >     form      relay(local, host = "localhost")
        >     ref       package mail
        >     ref       service post
        >     bean      mailer: shop::mail::Mailer is active
        >     bean      signature: shop::mail::Signature backed off for the application's `own_signature`
        >   shop::parts::retries 0.1.0 (legacy)
        >     digest    4437d0dab97dbabec2ef4242d031c21195810535e655f1f76ac267b64b7fe502
        >     ref       package shop::parts::retries
        >     bean      retries: u8 is not built, because nothing needs it
        [0]
        $ spice stack --format=json
        > {
        >   "schema": "spice.stack/v1",
        >   "stacks": [
        >     {
        >       "id": "Post",
        >       "owner": "shop",
        >       "digest": "24c20b77fcbee0765d9501953eadac4ac296f2cc6a33fd90549e3d3c6b160b66",
        >       "package": "shop",
        >       "application": "shop",
        >       "main": true,
        >       "installations": [
        >         {
        >           "id": "mail",
        >           "version": "0.1.0",
        >           "digest": "6103cc35f293bb3692e8e64fd0e42d982cdea2a91a8d75a616f3d89ad8bb8c3c",
        >           "legacy": false,
        >           "depends_on": [],
        >           "forms": [
        >             {
        >               "form": "relay",
        >               "name": "local",
        >               "arguments": {
        >                 "host": "localhost"
        >               }
        >             }
        >           ],
        >           "compiled": {},
        >           "refs": [
        >             {
        >               "kind": "package",
        >               "id": "mail",
        >               "stack": "Post",
        >               "owner": "shop",
        >               "stack_digest": "24c20b77fcbee0765d9501953eadac4ac296f2cc6a33fd90549e3d3c6b160b66",
        >               "package": "mail",
        >               "version": "0.1.0",
        >               "package_digest": "22b266dc8debdaab5ebe1ccde84a339c471285de880e06c334b2cba2e5e277f8",
        >               "installation_digest": "6103cc35f293bb3692e8e64fd0e42d982cdea2a91a8d75a616f3d89ad8bb8c3c"
        >             },
        >             {
        >               "kind": "service",
        >               "id": "post",
        >               "stack": "Post",
        >               "owner": "shop",
        >               "stack_digest": "24c20b77fcbee0765d9501953eadac4ac296f2cc6a33fd90549e3d3c6b160b66",
        >               "package": "mail",
        >               "version": "0.1.0",
        >               "package_digest": "22b266dc8debdaab5ebe1ccde84a339c471285de880e06c334b2cba2e5e277f8",
        >               "installation_digest": "6103cc35f293bb3692e8e64fd0e42d982cdea2a91a8d75a616f3d89ad8bb8c3c"
        >             }
        >           ],
        >           "agent_extensions": [],
        >           "beans": [
        >             {
        >               "name": "mailer",
        >               "type": "shop::mail::Mailer",
        >               "state": "active",
        >               "reason": null
        >             },
        >             {
        >               "name": "signature",
        >               "type": "shop::mail::Signature",
        >               "state": "backed-off",
        >               "reason": "backed off for the application's `own_signature`"
        >             }
        >           ]
        >         },
        >         {
        >           "id": "shop::parts::retries",
        >           "version": "0.1.0",
        >           "digest": "4437d0dab97dbabec2ef4242d031c21195810535e655f1f76ac267b64b7fe502",
        >           "legacy": true,
        >           "depends_on": [],
        >           "forms": [],
        >           "compiled": {},
        >           "refs": [
        >             {
        >               "kind": "package",
        >               "id": "shop::parts::retries",
        >               "stack": "Post",
        >               "owner": "shop",
        >               "stack_digest": "24c20b77fcbee0765d9501953eadac4ac296f2cc6a33fd90549e3d3c6b160b66",
        >               "package": "shop::parts::retries",
        >               "version": "0.1.0",
        >               "package_digest": "56b5864abe8d696cdb4036da79885a0cb1ed91f5583346a61e0aa20b669b0d5d",
        >               "installation_digest": "4437d0dab97dbabec2ef4242d031c21195810535e655f1f76ac267b64b7fe502"
        >             }
        >           ],
        >           "agent_extensions": [],
        >           "beans": [
        >             {
        >               "name": "retries",
        >               "type": "u8",
        >               "state": "unused",
        >               "reason": "is not built, because nothing needs it"
        >             }
        >           ]
        >         }
        >       ]
        >     }
        >   ]
        > }
        [0]
    "#]].assert_eq(&project().session(&["stack", "stack --format=json"]));
}

#[test]
fn an_application_without_a_stack_says_so() {
    expect![[r#"
        $ spice stack
        warning: no selected package declares a Stack
        [0]
        $ spice stack --format=json
        > {
        >   "schema": "spice.stack/v1",
        >   "stacks": []
        > }
        [0]
    "#]]
    .assert_eq(&Project::new("shop").session(&["stack", "stack --format=json"]));
}

#[test]
fn another_version_of_a_package_fails_a_plain_build() {
    let project = project();
    assert!(project.spice("generate").output().unwrap().status.success());
    let check = || {
        let mut command = building(project.command("cargo", "check -q --message-format=short"));
        let output = command.output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        let errors = said.lines().filter_map(|line| line.split_once(": error"));
        let errors: Vec<String> = errors.map(|(_, error)| error.to_owned()).collect();
        (output.status.success(), errors)
    };
    assert_eq!(check(), (true, Vec::new()));
    project.replace("Cargo.toml", "version = \"0.1.0\"", "version = \"0.1.1\"");
    let error = "[E0080]: evaluation panicked: `mail` is no longer at 0.1.0: run `spice generate`: \
        evaluation of `spicegen::stacks::_` failed here";
    assert_eq!(check(), (false, vec![error.to_owned()]));
}
