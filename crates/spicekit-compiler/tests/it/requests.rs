//! Overlays and cancellation.

use std::fs;

use spicekit_compiler::Request;

use crate::harness::{findings::headlines, project::Project};

const LACKS_A_CLOCK: &str = "--- src/beans.rs
pub struct Clock;
#[spicekit::component]
pub struct Orders(std::sync::Arc<Clock>);
";
const MISSING: [&str; 1] =
    ["spice.graph.missing-dependency: no bean provides `shop::beans::Clock`"];
const NOTHING: [&str; 0] = [];

fn with_overlays(project: &Project, overlays: &[(&str, &str)]) -> Vec<String> {
    let mut request = Request {
        plan: true,
        ..Request::default()
    };
    for (path, text) in overlays {
        request
            .overlays
            .insert(project.root().join(path), (*text).to_owned())
            .unwrap();
    }
    headlines(
        &project
            .answer(&project.fixture.selections[0], &request)
            .unwrap(),
    )
}

#[test]
fn an_overlay_stands_in_for_its_file_during_one_request() {
    let project = Project::new(LACKS_A_CLOCK);
    let path = project.root().join("shop/src/beans.rs");
    let saved = fs::read_to_string(&path).unwrap();
    assert_eq!(
        with_overlays(
            &project,
            &[(
                "shop/src/../src/beans.rs",
                &format!("#[spicekit::component]\n{saved}")
            )]
        ),
        NOTHING
    );
    assert_eq!(with_overlays(&project, &[]), MISSING);
    assert_eq!(fs::read_to_string(&path).unwrap(), saved);
}

#[test]
fn an_overlay_may_be_a_module_that_is_not_saved_yet() {
    let project = Project::new(&format!("{LACKS_A_CLOCK}pub mod time;"));
    let unsaved = "#[spicekit::bean]\npub fn clock() -> super::Clock { super::Clock }";
    assert_eq!(
        with_overlays(&project, &[("shop/src/beans/time.rs", unsaved)]),
        NOTHING
    );
}

#[test]
fn an_edit_of_the_same_length_is_seen_at_once() {
    let project = Project::new(LACKS_A_CLOCK);
    assert_eq!(with_overlays(&project, &[]), MISSING);
    let path = project.root().join("shop/src/beans.rs");
    fs::write(
        &path,
        fs::read_to_string(&path).unwrap().replace("Clock", "Watch"),
    )
    .unwrap();
    assert_eq!(
        with_overlays(&project, &[]),
        [MISSING[0].replace("Clock", "Watch")]
    );
}

#[test]
fn a_cancelled_request_gives_no_result_and_spoils_no_later_one() {
    let project = Project::new(LACKS_A_CLOCK);
    let request = Request::default();
    request.cancellation.cancel();
    assert!(
        project
            .answer(&project.fixture.selections[0], &request)
            .is_err()
    );
    assert_eq!(with_overlays(&project, &[]), MISSING);
}

#[test]
fn a_request_that_is_cancelled_midway_gives_all_or_nothing() {
    let project = Project::new(LACKS_A_CLOCK);
    for microseconds in (0..16).map(|power| 1 << power) {
        let request = Request::default();
        let outcome = std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(std::time::Duration::from_micros(microseconds));
                request.cancellation.cancel();
            });
            project.answer(&project.fixture.selections[0], &request)
        });
        if let Ok(analysis) = outcome {
            assert_eq!(headlines(&analysis), MISSING);
        }
    }
}
