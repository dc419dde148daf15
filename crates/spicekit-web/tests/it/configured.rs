//! An application with no beans, whose server a test fills in.

use spicekit_core::{
    Application, ApplicationBuilder,
    wiring::{self, Assembly, Binder, Cause, Setting},
};
use spicekit_web::{Http, Route, Server, TestClient, TestResponse};

#[derive(Default)]
pub(crate) struct Components(Server);

impl wiring::Wiring for Components {
    type Http = Http;
    const NAME: &'static str = "configured";
    const VERSION: &'static str = "0.0.0";
    const SETTINGS: &'static [&'static [Setting]] = &[wiring::SETTINGS, spicekit_web::SETTINGS];

    fn demand(&self) {}

    fn bind(&mut self, _binder: &mut Binder<'_>) {}

    async fn construct(&mut self, assembly: &mut Assembly) -> Result<Http, Cause> {
        std::mem::take(&mut self.0).install(assembly)
    }
}

pub(crate) fn server(routes: impl IntoIterator<Item = Route>) -> Server {
    let mut server = Server::new();
    routes.into_iter().for_each(|route| server.route(route));
    server
}

pub(crate) fn builder(server: Server) -> ApplicationBuilder<Components> {
    Application::<Components>::builder()
        .set("spice.http.address", "127.0.0.1:0")
        .overrides(|beans| beans.0 = server)
}

pub(crate) async fn client(server: Server) -> TestClient {
    builder(server).build().await.unwrap().http().client()
}

/// A line for each response, in which a problem has no members that only repeat its status.
pub(crate) fn summary(responses: &[TestResponse]) -> String {
    let line = |response: &TestResponse| {
        let status = response.status();
        let content_type = response.headers().get("content-type");
        if content_type.is_none_or(|value| value != "application/problem+json") {
            return format!("{} {:?}\n", status.as_u16(), response.text());
        }
        let mut members: serde_json::Map<_, _> = response.json();
        assert_eq!(members.remove("status").unwrap(), status.as_u16());
        assert_eq!(
            members.remove("title").unwrap(),
            status.canonical_reason().unwrap()
        );
        assert_eq!(members.remove("type").unwrap(), "about:blank");
        members.sort_keys();
        format!(
            "{} problem {}\n",
            status.as_u16(),
            serde_json::Value::from(members)
        )
    };
    responses.iter().map(line).collect()
}
