use super::fixture::Fixture;

/// Those of `names` that are set in the application.
fn set_among(fixture: &Fixture, arguments: &str, names: &[&'static str]) -> Vec<&'static str> {
    let graph = &fixture.load(arguments).unwrap().members[0];
    names
        .iter()
        .copied()
        .filter(|name| graph.evaluate(graph.binaries()[0], name).unwrap())
        .collect()
}

#[test]
fn the_profile_and_the_target_set_options() {
    let mut fixture = Fixture::new();
    fixture.application("shop", "");
    let names = [
        "debug_assertions",
        "test",
        r#"panic = "abort""#,
        r#"target_os = "netbsd""#,
    ];
    assert_eq!(set_among(&fixture, "", &names), ["debug_assertions"]);
    assert_eq!(
        set_among(&fixture, "--release --target x86_64-unknown-netbsd", &names),
        [names[3]]
    );
    fixture.root_manifest("[profile.release]\ndebug-assertions = true\npanic = 'abort'");
    assert_eq!(
        set_among(&fixture, "--release", &names),
        [names[0], names[2]]
    );
    fixture.set("CARGO_PROFILE_RELEASE_DEBUG_ASSERTIONS", "false");
    assert_eq!(set_among(&fixture, "--release", &names), [names[2]]);
}

#[test]
fn the_strongest_source_of_rustflags_wins() {
    let mut fixture = Fixture::new();
    fixture.application("shop", "");
    let set = |fixture: &Fixture| {
        let names = [
            "home",
            "build",
            "included",
            "triple",
            "matching",
            "other",
            "plain",
            r#"encoded = "a b""#,
        ];
        set_among(fixture, "--target x86_64-unknown-netbsd", &names)
    };
    fixture.write("../home/config.toml", "build.rustflags = ['--cfg', 'home']");
    fixture.write(
        ".cargo/config.toml",
        "\u{feff}include = ['more.toml']\r\nbuild.rustflags = ['--cfg=build']",
    );
    fixture.write(".cargo/more.toml", "build.rustflags = ['--cfg=included']");
    assert_eq!(set(&fixture), ["home", "build", "included"]);
    fixture.write(
        ".cargo/more.toml",
        "[target]
         x86_64-unknown-netbsd.rustflags = '--cfg triple'
         'cfg(unix)'.rustflags = ['--cfg=matching']
         'cfg(windows)'.rustflags = ['--cfg=other']",
    );
    assert_eq!(set(&fixture), ["triple", "matching"]);
    fixture.set("RUSTFLAGS", "--cfg plain");
    assert_eq!(set(&fixture), ["plain"]);
    fixture.set("CARGO_ENCODED_RUSTFLAGS", "--cfg\x1fencoded=\"a b\"");
    assert_eq!(set(&fixture), [r#"encoded = "a b""#]);
}
