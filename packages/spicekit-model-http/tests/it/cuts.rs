//! Cuts seeded streams at every byte.

use fastrand::Rng;
use serde_json::json;
use spicekit::agent::{ModelErrorKind, Part, StopReason};

use crate::{
    api::{Api, ONCE, ask, look},
    server::{Ending, Reply, Server},
};

struct Sample {
    stream: Vec<u8>,
    /// How many bytes it takes to end the event that gives the reason for stopping.
    whole_at: usize,
    text: String,
    parts: Vec<Part>,
}

fn awkward_text(random: &mut Rng) -> String {
    let pieces = ["a", " ", "é", "語", "🦀", "\n", "\"", "\\", "}", "data: "];
    (0..5).filter_map(|_| random.choice(pieces)).collect()
}

fn halves<'a>(text: &'a str, random: &mut Rng) -> [&'a str; 2] {
    let middle = text.floor_char_boundary(random.usize(..text.len()));
    text.split_at(middle).into()
}

fn sample(api: Api, seed: u64, line_end: &str) -> Sample {
    let random = &mut Rng::with_seed(seed);
    let text = awkward_text(random);
    let mut stream = api.text(&halves(&text, random));
    let mut parts = vec![Part::Text(text.as_str().into())];
    for index in 1..=random.u8(1..=2) {
        let id = format!("call_{index}");
        let arguments = json!({ "q": awkward_text(random) }).to_string();
        stream += &api.call(index, &id, &halves(&arguments, random));
        parts.push(look(&id, &arguments));
    }
    stream += &api.stop(["tool_calls", "tool_use"]);
    let stream = stream.replace('\n', line_end);
    Sample {
        // A carriage return ends a line without its line feed.
        whole_at: stream.len() + 1 - line_end.len(),
        stream: (stream + &api.last_event().replace('\n', line_end)).into_bytes(),
        text,
        parts,
    }
}

fn samples(api: Api) -> [Sample; 2] {
    [sample(api, 1, "\n"), sample(api, 2, "\r\n")]
}

async fn chunk_boundaries_change_nothing(api: Api) {
    let server = Server::start([]).await;
    let model = api.model(&server.url, ONCE);
    for sample in samples(api) {
        let stream = &sample.stream;
        let in_two = (0..stream.len()).map(|at| Reply::chunks([&stream[..at], &stream[at..]]));
        for (at, reply) in in_two.chain([Reply::chunks(stream.chunks(1))]).enumerate() {
            server.push(reply);
            let (outcome, streamed) = ask(&*model).await;
            let response = outcome.unwrap();
            assert_eq!(response.parts, sample.parts, "at {at}");
            assert_eq!(response.stop, StopReason::ToolCalls, "at {at}");
            assert_eq!(streamed, sample.text, "at {at}");
        }
    }
}

async fn a_cut_stream_gives_the_whole_answer_or_none(api: Api) {
    let server = Server::start([]).await;
    let model = api.model(&server.url, ONCE);
    // A proxy may end the body cleanly when its own connection drops.
    for (sample, ending) in samples(api)
        .into_iter()
        .zip([Ending::Dropped, Ending::Clean])
    {
        for at in 0..=sample.stream.len() {
            server.push(Reply::stream(&sample.stream[..at]).ending(ending));
            let (outcome, streamed) = ask(&*model).await;
            let outcome = outcome.map(|response| response.parts);
            let outcome = outcome.map_err(|error| error.kind());
            let expected = match at >= sample.whole_at {
                true => Ok(sample.parts.clone()),
                false => Err(ModelErrorKind::Interrupted),
            };
            assert_eq!(outcome, expected, "{ending:?} at {at}");
            assert!(sample.text.starts_with(&streamed), "{ending:?} at {at}");
        }
    }
}

#[tokio::test]
async fn openai_in_any_chunks() {
    chunk_boundaries_change_nothing(Api::OpenAi).await;
}

#[tokio::test]
async fn anthropic_in_any_chunks() {
    chunk_boundaries_change_nothing(Api::Anthropic).await;
}

#[tokio::test]
async fn openai_dropped_anywhere() {
    a_cut_stream_gives_the_whole_answer_or_none(Api::OpenAi).await;
}

#[tokio::test]
async fn anthropic_dropped_anywhere() {
    a_cut_stream_gives_the_whole_answer_or_none(Api::Anthropic).await;
}
