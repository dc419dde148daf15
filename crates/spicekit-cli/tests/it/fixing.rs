//! `spice verify --fix`.

use std::fs;

use expect_test::expect;

use crate::project::Project;

const FILE: &str = "src/greetings.rs";

#[test]
fn safe_fixes_are_applied_in_rounds_and_nothing_else_in_the_file_changes() {
    let project = Project::new("shop");
    let good = format!("\u{feff}// é🦀\n{}", project.read(FILE).trim_end()).replace('\n', "\r\n");
    project.write(FILE, &good.replace("/hello/{name}", "hello/:name"));
    let path = project.directory.join(FILE);
    #[cfg(unix)]
    fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o640)).unwrap();
    let permissions = fs::metadata(&path).unwrap().permissions();

    expect![[r#"
        $ spice verify --fix
               Fixed src/greetings.rs:38: a path starts with `/` (wrote `"/hello/:name"`)
               Fixed src/greetings.rs:38: a path's parameters are written in braces (wrote `"/hello/{name}"`)
            Verified shop (3 beans, 2 routes, N settings)
        [0]
        $ spice verify --fix
            Verified shop (3 beans, 2 routes, N settings)
        [0]
    "#]].assert_eq(&project.session(&["verify --fix", "verify --fix"]));

    assert_eq!(project.read(FILE), good);
    assert_eq!(fs::metadata(&path).unwrap().permissions(), permissions);
}

#[test]
fn a_guess_is_reported_and_not_applied() {
    let project = Project::new("shop");
    project.replace(FILE, "#[service]", "#[spicekit::servise]");
    let before = project.read(FILE);
    expect![[r#"
        $ spice verify --fix
        error[spice.annotation.unresolved]: cannot find the annotation `spicekit::servise`
          --> src/greetings.rs:13:13
           |
        13 | #[spicekit::servise]
           |             ^^^^^^^
           |
        help: did you mean `service`?
           |
        13 - #[spicekit::servise]
        13 + #[spicekit::service]
           |

        error: found 1 error
        help: for more about an error, run `spice explain spice.annotation.unresolved`
        [1]
    "#]]
    .assert_eq(&project.session(&["verify --fix"]));
    assert_eq!(project.read(FILE), before);
}

#[test]
fn a_read_only_file_is_refused() {
    let project = Project::new("shop");
    project.replace(FILE, "/hello", "hello");
    let (path, before) = (project.directory.join(FILE), project.read(FILE));
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    expect![[r#"
        $ spice verify --fix
        error: could not fix `[ROOT]/shop/src/greetings.rs`: it is read-only
        [1]
    "#]]
    .assert_eq(&project.session(&["verify --fix"]));
    assert_eq!(project.read(FILE), before);
}

#[cfg(unix)]
#[test]
fn a_linked_file_is_fixed_only_inside_the_workspace() {
    for (place, is_fixed) in [("kept.rs", true), ("../shared.rs", false)] {
        let project = Project::new("shop");
        project.replace(FILE, "/hello", "hello");
        let (link, target) = (project.directory.join(FILE), project.directory.join(place));
        fs::rename(&link, &target).unwrap();
        std::os::unix::fs::symlink(&target, &link).unwrap();

        let output = project.spice("verify --fix").output().unwrap();

        assert_eq!(output.status.success(), is_fixed, "{place}");
        assert_eq!(project.read(place).contains("\"/hello"), is_fixed);
        assert!(link.is_symlink());
    }
}
