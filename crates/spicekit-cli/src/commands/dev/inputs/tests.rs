use super::*;

#[test]
fn sources_count_and_what_editors_builds_and_the_application_write_does_not() {
    let folder = tempfile::Builder::new().prefix("a b").tempdir().unwrap();
    let root = folder.path();
    let write = |path: &str, text: &str| {
        fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
        fs::write(root.join(path), text).unwrap();
    };
    write("shop/src/lib.rs", "include_str!(\n\"../sql/new.sql\")");
    write("shop/migrations/1.sql", "");
    let escaped = root.to_str().unwrap().replace(' ', "\\ ");
    let rule = format!("{escaped}/shop: {escaped}/shop/src/../migrations {escaped}/logo.png\n");
    write("shop.d", &rule);
    let sources = Sources {
        workspace_root: root.to_owned(),
        target_directory: root.join("shop/target"),
        packages: [root.join("shop"), root.join("billing")].into(),
        compiled: dependency_list(&root.join("shop.d")),
        settings: Some(root.join("local")),
    };
    let read = || Inputs::read(&sources, &mut |_| {});

    for path in [
        "Cargo.toml",
        ".cargo/config.toml",
        "logo.png",
        "billing/Cargo.toml",
        "billing/src/deep/new.rs",
        "local/application.toml",
        "shop/application-local.toml",
        "shop/migrations/2.sql",
        "shop/sql/new.sql",
    ] {
        let before = read();
        write(path, "new");
        assert!(before.may_involve(&sources, &root.join(path)), "{path}");
        let changed = Difference::Changed(vec![root.join(path)]);
        assert_eq!(read().difference_from(&before), changed);
    }
    for path in [
        "shop/journal.db-wal",
        "shop/logs/today.log",
        "shop/state.toml",
        "shop/migrations/.1.sql.swp",
        "shop/src/.#lib.rs",
        "shop/src/4913",
        "shop/src/lib.rs~",
        "shop/src/spicegen/mod.rs",
        "shop/target/debug/out.rs",
    ] {
        let before = read();
        write(path, "new");
        assert!(!before.may_involve(&sources, &root.join(path)), "{path}");
        assert_eq!(read().difference_from(&before), Difference::None, "{path}");
    }

    let before = read();
    let file = fs::File::options().write(true).open(root.join("logo.png"));
    file.unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    assert_eq!(read().difference_from(&before), Difference::Saved);
    let before = read();
    fs::remove_file(root.join("logo.png")).unwrap();
    let removed = Difference::Changed(vec![root.join("logo.png")]);
    assert_eq!(read().difference_from(&before), removed);
}

#[cfg(unix)]
#[test]
fn a_linked_source_folder_is_entered_once() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::create_dir_all(path("shop/src")).unwrap();
    fs::create_dir(path("shared")).unwrap();
    for link in ["shop/src/shared", "shop/data", "shared/circle"] {
        std::os::unix::fs::symlink(path("shared"), path(link)).unwrap();
    }
    let sources = Sources {
        workspace_root: path("shop"),
        target_directory: path("shop/target"),
        packages: [path("shop")].into(),
        ..Sources::default()
    };
    let before = Inputs::read(&sources, &mut |_| {});
    fs::write(path("shared/mod.rs"), "").unwrap();
    assert_eq!(
        Inputs::read(&sources, &mut |_| {}).difference_from(&before),
        Difference::Changed(vec![path("shop/src/shared/mod.rs")])
    );
}
