use std::{error::Error, io, rc::Rc};

use spicekit_core::{Lazy, wiring::cause};

#[derive(Debug, thiserror::Error)]
enum Wrapped {
    #[error("cannot connect")]
    Quiet(#[source] io::Error),
    #[error("cannot connect: {0}")]
    Repeating(#[source] io::Error),
}

#[test]
fn any_error_value_becomes_a_cause() {
    let refused = || io::Error::other("refused");
    assert!(cause!(refused()).is::<io::Error>());
    assert_eq!(
        cause!(anyhow::Error::new(refused()).context("outer"))
            .source()
            .unwrap()
            .to_string(),
        "refused"
    );
    assert_eq!(
        cause!(Box::new(Wrapped::Quiet(refused())) as Box<dyn Error>).to_string(),
        "cannot connect: refused"
    );
    assert_eq!(cause!(Rc::new("not Send")).to_string(), "not Send");
    assert_eq!(cause!(Some(3)).to_string(), "Some(3)");
    assert_eq!(cause!(String::from("text")).to_string(), "text");
}

#[tokio::test]
async fn a_source_that_its_error_prints_is_not_repeated() {
    for wrap in [Wrapped::Quiet, Wrapped::Repeating] {
        let error = Lazy::<()>::failed("pool", wrap(io::Error::other("refused")))
            .get()
            .await
            .unwrap_err();
        assert_eq!(
            error.to_string(),
            "construction of `pool` failed: cannot connect: refused"
        );
    }
}
