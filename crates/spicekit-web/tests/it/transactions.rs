//! A transactional route, written as its generated adapter is.

use std::{future::pending, time::Duration};

use expect_test::expect;
use spicekit_core::{
    AfterCommit, Background, Publisher, SubmitError, Transaction, TransactionError,
    TransactionOptions, Transactions,
};
use spicekit_web::axum::body::{Body, to_bytes};
use spicekit_web::{self as web, IntoResponse, Method, Path, Problem, Route, StatusCode};
use tokio::{io::AsyncWriteExt, net::TcpStream, sync::watch, time::sleep};

use crate::fixture::builder;

type Journal = watch::Sender<Vec<&'static str>>;

fn note(journal: &Journal, step: &'static str) {
    journal.send_modify(|steps| steps.push(step));
}

struct Entry {
    journal: Journal,
    is_open: bool,
    commit_error: Option<TransactionError>,
    after_commit: AfterCommit,
}

impl Transaction for Entry {
    async fn commit_changes(mut self) -> Result<(), TransactionError> {
        tokio::task::yield_now().await;
        self.commit_error.take().map_or(Ok(()), Err)?;
        self.is_open = false;
        note(&self.journal, "commit");
        Ok(())
    }

    async fn rollback(mut self) -> Result<(), TransactionError> {
        self.is_open = false;
        note(&self.journal, "rollback");
        Err(TransactionError::unavailable("connection reset"))
    }

    fn after_commit(&mut self) -> &mut AfterCommit {
        &mut self.after_commit
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        if self.is_open {
            note(&self.journal, "dropped");
        }
    }
}

async fn place(entry: &mut Entry, case: &str) -> Result<StatusCode, Problem> {
    let journal = entry.journal.clone();
    let placed = Publisher::from_fn(move |&()| {
        note(&journal, "event");
        Err("a secret of the listener".into())
    });
    placed.publish_after_commit(entry, ());
    let secret = "a secret of the database";
    match case {
        "redirect" => return Ok(StatusCode::SEE_OTHER),
        "error" => return Err(Problem::conflict("sold out")),
        "error-below-400" => return Err(Problem::new(StatusCode::SEE_OTHER)),
        "refusal" => return Ok(StatusCode::FORBIDDEN),
        "panic" => panic!("a broken invariant"),
        "timeout" => {
            note(&entry.journal, "waiting");
            pending().await
        }
        "conflict" => entry.commit_error = Some(TransactionError::conflict(secret)),
        "outage" => entry.commit_error = Some(TransactionError::unavailable(secret)),
        "fault" => entry.commit_error = Some(TransactionError::other(secret)),
        "slow-listener" => entry.after_commit().push(sleep(Duration::from_secs(3600))),
        "publish" => placed.publish(()).await?,
        "submit" => Background::from_fn(|()| Err(SubmitError::full("send"))).try_submit(())?,
        _ => {}
    }
    Ok(StatusCode::CREATED)
}

/// The database is down for a request that has the case `down`.
fn route(journal: &Journal) -> Route {
    let journal = journal.clone();
    let adapter = move |Path(case): Path<String>, body: Body| async move {
        let is_down = case == "down";
        let transactions = Transactions::new(move |_| {
            let journal = journal.clone();
            async move {
                if is_down {
                    return Err(TransactionError::unavailable("a secret of the database"));
                }
                Ok(Entry {
                    journal,
                    is_open: true,
                    commit_error: None,
                    after_commit: AfterCommit::new(),
                })
            }
        });
        let mut transaction = web::begin(&transactions, TransactionOptions::new()).await?;
        // Like a handler that stops reading at an error, and goes on.
        let _ = to_bytes(body, usize::MAX).await;
        let response = place(&mut transaction, &case).await;
        let succeeded = response.is_ok();
        let response = IntoResponse::into_response(response);
        Ok::<_, Problem>(web::settle(transaction, succeeded, response).await)
    };
    Route::new(Method::POST, "/{case}", adapter)
}

/// Each case's status, what had happened when the response came, the body and the logged cause.
async fn transcript(cases: &[&str]) -> String {
    let journal = Journal::default();
    let route = route(&journal);
    let application = builder(|_| vec![route]).build().await.unwrap();
    let mut text = String::new();
    for case in cases {
        let response = application.http().client().post(format!("/{case}")).await;
        let steps = journal.send_replace(Vec::new());
        text += &format!("{case}: {} {steps:?}\n", response.status().as_u16());
        let details = [
            &response.text(),
            response.internal_cause().unwrap_or_default(),
        ];
        for line in details.into_iter().filter(|line| !line.is_empty()) {
            text += &format!("  {line}\n");
        }
    }
    text
}

#[tokio::test(start_paused = true)]
async fn success_commits_before_the_response_whatever_the_listeners_do() {
    expect![[r#"
        success: 201 ["commit", "event"]
        redirect: 303 ["commit", "event"]
        slow-listener: 201 ["commit", "event"]
    "#]]
    .assert_eq(&transcript(&["success", "redirect", "slow-listener"]).await);
}

#[tokio::test(start_paused = true)]
async fn anything_else_rolls_back() {
    let cases = ["error", "error-below-400", "refusal", "panic", "timeout"];
    expect![[r#"
        error: 409 ["rollback"]
          {"type":"about:blank","title":"Conflict","status":409,"detail":"sold out"}
        error-below-400: 303 ["rollback"]
          {"type":"about:blank","title":"See Other","status":303}
        refusal: 403 ["rollback"]
          {"type":"about:blank","title":"Forbidden","status":403}
        panic: 500 ["dropped"]
          {"type":"about:blank","title":"Internal Server Error","status":500}
          POST /{case} in `` panicked: a broken invariant
        timeout: 503 ["waiting", "dropped"]
          {"type":"about:blank","title":"Service Unavailable","status":503,"detail":"the request took too long"}
          there was no response within 30s
    "#]].assert_eq(&transcript(&cases).await);
}

#[tokio::test(start_paused = true)]
async fn a_failure_of_the_store_a_listener_or_a_submit_leaks_nothing() {
    let cases = ["down", "outage", "conflict", "fault", "publish", "submit"];
    expect![[r#"
        down: 503 []
          {"type":"about:blank","title":"Service Unavailable","status":503}
          the database is unavailable: a secret of the database
        outage: 503 ["dropped"]
          {"type":"about:blank","title":"Service Unavailable","status":503}
          the database is unavailable: a secret of the database
        conflict: 409 ["dropped"]
          {"type":"about:blank","title":"Conflict","status":409,"detail":"the request conflicted with another; try it again"}
        fault: 500 ["dropped"]
          {"type":"about:blank","title":"Internal Server Error","status":500}
          the transaction failed: a secret of the database
        publish: 500 ["event", "rollback"]
          {"type":"about:blank","title":"Internal Server Error","status":500}
          the listener `from_fn` of `()` failed: a secret of the listener
        submit: 503 ["rollback"]
          {"type":"about:blank","title":"Service Unavailable","status":503}
          cannot submit `send`: every place for background tasks is taken
    "#]].assert_eq(&transcript(&cases).await);
}

#[tokio::test]
async fn a_client_that_hangs_up_rolls_back() {
    let journal = Journal::default();
    let mut steps = journal.subscribe();
    let route = route(&journal);
    // With the usual timeout, that would roll it back in the end even if the hang-up did not.
    let builder = builder(|_| vec![route]).set("spice.http.request-timeout", "1h");
    let application = builder.build().await.unwrap();
    application.start().await.unwrap();
    let address = application.http().local_address().unwrap();
    let mut stream = TcpStream::connect(address).await.unwrap();
    let request = b"POST /timeout HTTP/1.1\r\nhost: test\r\n\r\n";
    stream.write_all(request).await.unwrap();
    steps.wait_for(|steps| steps.len() == 1).await.unwrap();
    drop(stream);
    steps.wait_for(|steps| steps.len() == 2).await.unwrap();
    assert_eq!(*steps.borrow(), ["waiting", "dropped"]);
}

#[tokio::test]
async fn a_body_that_was_cut_rolls_back() {
    let journal = Journal::default();
    let route = route(&journal);
    let application = builder(|_| vec![route]).build().await.unwrap();
    let request = application.http().client().post("/success");
    let status = request.body(vec![0_u8; 8 << 20]).await.status().as_u16();
    assert_eq!((status, journal.borrow().clone()), (413, vec!["rollback"]));
}
