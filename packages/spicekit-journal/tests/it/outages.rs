//! PostgreSQL that is away, or that commits and cannot say so.

use std::{sync::Arc, time::Duration};

use spicekit::agent::*;
use spicekit_journal::{JournalOptions, SqlJournal};
use sqlx::any::AnyConnectOptions;
use tokio::{
    io::{self, AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};

use crate::{
    place::{Place, eventually, in_time},
    shop::{Shop, ann, next_approval, order},
};

fn agent(place: &Place, journal: Arc<SqlJournal>) -> Agent {
    let ledger = place.path("ledger");
    Shop { ledger }.asking_agent(journal)
}

/// What a connection does in place of an answer.
#[derive(Clone, Copy, PartialEq)]
enum Break {
    Close,
    Silence,
}

/// A journal that never hears of the commit that follows a statement with this text.
async fn unanswered_after(place: &Place, statement: &'static str, how: Break) -> Arc<SqlJournal> {
    let mut url = place.url.parse::<AnyConnectOptions>().unwrap().database_url;
    let server = url.socket_addrs(|| Some(5432)).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    url.set_ip_host(address.ip()).unwrap();
    url.set_port(Some(address.port())).unwrap();
    url.set_query(Some("sslmode=disable"));
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            let server = TcpStream::connect(&server[..]).await.unwrap();
            tokio::spawn(relay(client, server, statement, how));
        }
    });
    let mut options = JournalOptions::default();
    options.holder_timeout = match how {
        Break::Close => Duration::from_hours(1),
        Break::Silence => Duration::from_secs(2),
    };
    Arc::new(SqlJournal::open_with(url, options).await.unwrap())
}

async fn relay(
    mut client: TcpStream,
    mut server: TcpStream,
    statement: &str,
    how: Break,
) -> io::Result<()> {
    let (mut sent, mut answer) = (Vec::new(), Vec::new());
    loop {
        tokio::select! {
            count = client.read_buf(&mut sent) => match count? {
                0 => return Ok(()),
                count => server.write_all(&sent[sent.len() - count..]).await?,
            },
            count = server.read_buf(&mut answer) => {
                let is_cut = sent.ends_with(b"COMMIT\0")
                    && String::from_utf8_lossy(&sent).contains(statement);
                if is_cut && how == Break::Silence {
                    std::future::pending::<()>().await;
                }
                if count? == 0 || is_cut {
                    return Ok(());
                }
                client.write_all(&std::mem::take(&mut answer)).await?;
            }
        }
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL: cargo xtask services databases"]
async fn a_run_is_not_left_with_a_holder_that_never_heard_of_its_claim() {
    tokio::join!(unheard_claims(Break::Close), unheard_claims(Break::Silence));
}

async fn unheard_claims(how: Break) {
    let place = Place::postgres().await;
    in_time(async {
        let onlooker = place.open().await;
        let creator = unanswered_after(&place, "INSERT INTO spicekit_journal_runs", how).await;
        let creator = agent(&place, creator);
        creator.start(order()).await.unwrap_err();
        let run = creator.runs(&ann()).await.unwrap()[0].id;
        let released = async || onlooker.unclaimed(creator.name()).await.unwrap().pop();
        assert_eq!(eventually(released).await, run);

        let claimant = unanswered_after(&place, "AND holder <> $1", how).await;
        claimant.claim(run).await.unwrap_err();
        assert_eq!(eventually(released).await, run);
        // This waits until the pool has every connection back.
        claimant.close().await.unwrap();
    })
    .await;
    place.remove().await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL: cargo xtask services databases"]
async fn after_an_outage_a_holder_gives_the_others_time_to_come_back() {
    let place = Place::postgres().await;
    in_time(async {
        let agent = agent(&place, place.open().await);
        let run = agent.start(order()).await.unwrap().id();
        next_approval(&agent).await;
        let mut options = JournalOptions::default();
        options.holder_timeout = Duration::from_secs(4);
        let rival = SqlJournal::open_with(&place.url, options).await.unwrap();
        let outage = "BEGIN; LOCK TABLE spicekit_journal_holders; SELECT pg_sleep(4); \
            UPDATE spicekit_journal_holders SET expires_at = 0; COMMIT";
        place.execute(outage).await;
        assert!(!rival.claim(run).await.unwrap());
        eventually(async || rival.claim(run).await.unwrap().then_some(())).await;
    })
    .await;
    place.remove().await;
}
