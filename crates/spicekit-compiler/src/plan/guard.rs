//! Renders the checks that keep a plain `cargo build` from shipping old wiring.

use spicekit_lexical::tokens;

use super::{
    Surroundings,
    code::{call, string},
    writer::Writer,
};

pub(super) fn render(surroundings: &Surroundings) -> Writer {
    let mut out = Writer::new(
        "guard.rs",
        "guard",
        "Fails the build if the wiring is older than the annotated items.",
    );
    out.block(
        format!("{}::wiring::guard! {{", surroundings.facade),
        "}",
        |out| {
            out.line(format!("version {};", spicekit_lexical::guard::VERSION));
            for path in &surroundings.foreign {
                out.line(format!("foreign {};", string(path)));
            }
            for (path, digest) in &surroundings.manifests {
                out.line(format!("manifest {} {};", string(path), string(digest)));
            }
            for (root, files) in &surroundings.crates {
                out.block(format!("crate {} {{", string(root)), "}", |out| {
                    for (path, digest) in files {
                        out.line(format!("{} {};", string(path), string(digest)));
                    }
                });
            }
        },
    );
    for (condition, &holds) in &surroundings.conditions {
        let (mut opposite, state) = if holds {
            (format!("not({condition})"), "with")
        } else {
            (condition.clone(), "without")
        };
        // Analysis never sets `test`, so regenerating could not satisfy a build that does.
        if tokens(condition).any(|token| token.text(condition) == "test") {
            opposite = format!("all(not(test), {opposite})");
        }
        let message = format!(
            "the wiring was generated {state} `{condition}`: run `spice generate` with this build's flags"
        );
        out.gap();
        out.line(format!("#[cfg({opposite})]"));
        out.expression(&call("compile_error!", [string(&message)]), ";");
    }
    out
}
