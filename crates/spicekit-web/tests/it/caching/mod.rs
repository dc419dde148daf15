//! A cached route, wired as generated code wires it, whose handler the test steers.

mod concurrency;
mod entries;
mod metrics;

use std::{
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU32, Ordering},
    },
    time::Duration,
};

use spicekit_core::{
    Application, ApplicationBuilder, Cache, CacheDefinition, CacheFuture, CacheKey, CacheLookup,
    CacheStore, CacheVersion,
    wiring::{self, Assembly, Binder, Cause, Setting},
};
use spicekit_web::{
    Actuator, Http, IntoResponse, Management, Method, Path, Principal, Response, Route, Server,
    TestClient, cached,
};
use tokio::{task::JoinHandle, time::sleep};

const SETTINGS: &[Setting] = &[
    Setting {
        key: "spice.cache.item.capacity",
        variable: "SPICE_CACHE_ITEM_CAPACITY",
        default: Some("1000"),
        ..Setting::DEFAULT
    },
    Setting {
        key: "spice.cache.item.ttl",
        variable: "SPICE_CACHE_ITEM_TTL",
        default: Some("1m"),
        ..Setting::DEFAULT
    },
];

/// How long the handler takes, in virtual time.
const WORK: Duration = Duration::from_secs(10);

type Key = (String, Option<Principal>);
/// Makes the response to the handler's nth call.
type Answer = fn(u32) -> Response;

#[derive(Default)]
struct Components {
    answer: Option<Answer>,
    work: Option<fn(u32) -> Duration>,
    store: Option<Arc<dyn CacheStore>>,
    has_metrics: bool,
    calls: Arc<AtomicU32>,
    cache: OnceLock<Cache<Key>>,
}

impl wiring::Wiring for Components {
    type Http = Http;
    const NAME: &'static str = "caching";
    const VERSION: &'static str = "0.0.0";
    const SETTINGS: &'static [&'static [Setting]] = &[
        wiring::SETTINGS,
        spicekit_web::SETTINGS,
        spicekit_web::MANAGEMENT_SETTINGS,
        SETTINGS,
    ];

    fn demand(&self) {}

    fn bind(&mut self, _binder: &mut Binder<'_>) {}

    async fn construct(&mut self, assembly: &mut Assembly) -> Result<Http, Cause> {
        let cache = assembly.cache("item", &SETTINGS[0], &SETTINGS[1], self.store.take())?;
        self.cache.set(cache.clone()).unwrap();
        let (answer, work) = (self.answer.unwrap(), self.work.unwrap_or(|_| WORK));
        let calls = Arc::clone(&self.calls);
        let handler = move |path: Path<String>, principal: Option<Principal>| async move {
            let calls = calls.as_ref();
            let key = cache.key_of(&(&path.0, &principal));
            let computation = async move {
                let call = calls.fetch_add(1, Ordering::Relaxed) + 1;
                sleep(work(call)).await;
                answer(call)
            };
            cached(&cache, key, computation).await
        };
        let mut server = Server::new();
        server.route(Route::new(Method::GET, "/{sku}", handler));
        if self.has_metrics {
            server.management(Management::new("caching", "0.0.0", &[Actuator::Metrics]));
        }
        server.install(assembly)
    }
}

fn numbered(call: u32) -> Response {
    format!("call {call}").into_response()
}

fn builder(answer: Answer) -> ApplicationBuilder<Components> {
    Application::<Components>::builder().overrides(|beans| beans.answer = Some(answer))
}

struct Shop {
    application: Application<Components>,
    client: TestClient,
}

impl Shop {
    async fn open(builder: ApplicationBuilder<Components>) -> Self {
        let application = builder.build().await.unwrap();
        let client = application.http().client();
        Self {
            application,
            client,
        }
    }

    fn cache(&self) -> &Cache<Key> {
        self.application.components().cache.get().unwrap()
    }

    fn calls(&self) -> u32 {
        (self.application.components().calls).load(Ordering::Relaxed)
    }

    async fn get(&self, path: &str) -> String {
        self.begin(path).await.await.unwrap()
    }

    /// Sends a request, and lets it get as far as it can. The task gives the body of a success,
    /// or else the status.
    async fn begin(&self, path: &str) -> JoinHandle<String> {
        let request = self.client.get(path);
        let task = tokio::spawn(async move {
            let response = request.await;
            match response.status().is_success() {
                true => response.text(),
                false => response.status().as_u16().to_string(),
            }
        });
        sleep(Duration::from_millis(1)).await;
        task
    }

    async fn at_once(&self, count: usize) -> Vec<String> {
        let mut tasks = Vec::new();
        for _ in 0..count {
            tasks.push(self.begin("/saffron").await);
        }
        futures_util::future::try_join_all(tasks).await.unwrap()
    }
}

fn anonymous(sku: &str) -> Key {
    (sku.to_owned(), None)
}

/// Answers every lookup alike, and keeps nothing.
struct FixedStore(CacheLookup);

impl CacheStore for FixedStore {
    fn get<'a>(&'a self, _: &'a CacheDefinition, _: CacheKey) -> CacheFuture<'a, CacheLookup> {
        Box::pin(async { self.0.clone() })
    }

    fn put<'a>(
        &'a self,
        _: &'a CacheDefinition,
        _: CacheKey,
        _: &'a CacheVersion,
        _: Arc<[u8]>,
    ) -> CacheFuture<'a, ()> {
        Box::pin(async {})
    }

    fn invalidate<'a>(&'a self, _: &'a CacheDefinition, _: CacheKey) -> CacheFuture<'a, ()> {
        Box::pin(async {})
    }

    fn clear<'a>(&'a self, _: &'a CacheDefinition) -> CacheFuture<'a, ()> {
        Box::pin(async {})
    }
}

fn with_store(lookup: CacheLookup) -> ApplicationBuilder<Components> {
    builder(numbered).overrides(|beans| beans.store = Some(Arc::new(FixedStore(lookup))))
}
