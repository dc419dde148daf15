//! `spice annotations`.

use expect_test::expect;

use crate::project::Project;

fn project() -> Project {
    let project = Project::new("shop");
    project.replace(
        "src/lib.rs",
        "pub mod spicegen;",
        "mod pages;\npub mod spicegen;",
    );
    project.write(
        "src/pages.rs",
        r#"use spicekit::sdk::{Argument, Definition, Handler, Target};

pub use spicekit::inert as page;
/// Serves a function.
///
/// Its name is the path.
pub const PAGE: Definition = Definition {
    targets: &[Target::Function, Target::Method],
    arguments: &[Argument { name: "theme", about: "How it looks.", allowed: &["dark", "light"], ..Argument::DEFAULT }],
    handler: Some(Handler { tool: "acme-pages", name: "page" }),
    ..Definition::DEFAULT
};
"#,
    );
    project
}

#[test]
fn one_annotation_is_shown_in_full_and_a_typo_gets_a_hint() {
    let lines = ["annotations page", "annotations servise"];
    expect![[r#"
        $ spice annotations page
        > shop::pages::page (shop 0.1.0)
        >   Serves a function.
        > 
        >   Its name is the path.
        >   on: a free function, a method
        >   argument theme: dark | light. How it looks.
        >   tool: acme-pages, handler page (the tool is not listed)
        > 
             Listing 1 annotation of shop
        [0]
        $ spice annotations servise
        error: there is no annotation `servise`
        help: did you mean `service`?
        [1]
    "#]]
    .assert_eq(&project().session(&lines));
}

#[test]
fn the_list_is_printed_in_spite_of_errors() {
    let project = project();
    project.replace(
        "src/pages.rs",
        "\n};\n",
        "\n};\n\n#[page]\npub async fn home() {}\n",
    );
    expect![[r#"
        $ spice annotations page
        > shop::pages::page (shop 0.1.0)
        >   Serves a function.
        > 
        >   Its name is the path.
        >   on: a free function, a method
        >   argument theme: dark | light. How it looks.
        >   tool: acme-pages, handler page (the tool is not listed)
        >   used: src/pages.rs:14:1 shop::pages::home
        > 
             Listing 1 annotation of shop
        error[spice.tool.unlisted]: this needs the tool `acme-pages`, which `shop` does not list
          --> src/pages.rs:14:1
           |
        14 | #[page]
           | ^^^^^^^
           |
           = note: a tool is a program that runs during analysis, with your permissions
           = help: to allow it, write `tools = ["acme-pages"]` under `[package.metadata.spice]` in the Cargo.toml of `shop`

        error: found 1 error
        help: for more about an error, run `spice explain spice.tool.unlisted`
        [1]
        $ spice annotations page --format=json
        > {
        >   "diagnostics": [
        >     {
        >       "code": "spice.tool.unlisted",
        >       "fixes": [],
        >       "help": [
        >         "to allow it, write `tools = [\"acme-pages\"]` under `[package.metadata.spice]` in the Cargo.toml of `shop`"
        >       ],
        >       "location": {
        >         "path": "[ROOT]/shop/src/pages.rs",
        >         "range": {
        >           "end": {
        >             "column": 8,
        >             "line": 14,
        >             "offset": 461
        >           },
        >           "start": {
        >             "column": 1,
        >             "line": 14,
        >             "offset": 454
        >           }
        >         },
        >         "uri": "file://[ROOT]/shop/src/pages.rs"
        >       },
        >       "message": "this needs the tool `acme-pages`, which `shop` does not list",
        >       "notes": [
        >         "a tool is a program that runs during analysis, with your permissions"
        >       ],
        >       "related": [],
        >       "severity": "error"
        >     }
        >   ],
        >   "packages": [
        >     {
        >       "annotations": [
        >         {
        >           "arguments": [
        >             {
        >               "about": "How it looks.",
        >               "allowed": [
        >                 "dark",
        >                 "light"
        >               ],
        >               "kind": "Text",
        >               "many": false,
        >               "name": "theme",
        >               "positional": false,
        >               "required": false
        >             }
        >           ],
        >           "contributes": [],
        >           "docs": "Serves a function.\n\nIts name is the path.",
        >           "handler": {
        >             "listed": false,
        >             "name": "page",
        >             "symbol": null,
        >             "tool": "acme-pages"
        >           },
        >           "import": "shop::pages::page",
        >           "location": {
        >             "path": "[ROOT]/shop/src/pages.rs",
        >             "range": {
        >               "end": {
        >                 "column": 15,
        >                 "line": 7,
        >                 "offset": 161
        >               },
        >               "start": {
        >                 "column": 11,
        >                 "line": 7,
        >                 "offset": 157
        >               }
        >             },
        >             "uri": "file://[ROOT]/shop/src/pages.rs"
        >           },
        >           "name": "page",
        >           "package": "shop",
        >           "repeatable": false,
        >           "targets": [
        >             "Function",
        >             "Method"
        >           ],
        >           "uses": [
        >             {
        >               "label": "shop::pages::home",
        >               "location": {
        >                 "path": "[ROOT]/shop/src/pages.rs",
        >                 "range": {
        >                   "end": {
        >                     "column": 8,
        >                     "line": 14,
        >                     "offset": 461
        >                   },
        >                   "start": {
        >                     "column": 1,
        >                     "line": 14,
        >                     "offset": 454
        >                   }
        >                 },
        >                 "uri": "file://[ROOT]/shop/src/pages.rs"
        >               },
        >               "symbol": "spice:symbol:v1|function|11:shop::pages|0:|4:home"
        >             }
        >           ],
        >           "version": "0.1.0"
        >         }
        >       ],
        >       "name": "shop"
        >     }
        >   ],
        >   "schema": "spice.annotations/v1",
        >   "success": false,
        >   "summary": "found 1 error"
        > }
        [1]
    "#]]
        .assert_eq(&project.session(&["annotations page", "annotations page --format=json"]));
}
