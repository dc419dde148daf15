//! One small service, served in three ways. `SERVER` chooses which.
//!
//! This is no module of xtask: the benchmark copies it into a package of its own.

mod spicegen;

use std::{process::ExitCode, sync::Arc};

use axum::{Router, extract::State, routing, serve::ListenerExt};
use garde::Validate;
use serde::{Deserialize, Serialize};
use spicekit::{prelude::*, web::DefaultMiddleware};

#[derive(Deserialize, Validate)]
pub struct NewOrder {
    #[garde(length(min = 1))]
    product: String,
    #[garde(range(min = 1))]
    quantity: u32,
}

#[derive(Serialize)]
pub struct Order {
    id: u64,
    product: String,
    quantity: u32,
}

#[service]
pub struct Store {}

impl Store {
    fn find(&self, id: u64) -> Order {
        let product = "saffron".to_owned();
        Order {
            id,
            product,
            quantity: 2,
        }
    }

    fn place(&self, NewOrder { product, quantity }: NewOrder) -> Order {
        Order {
            id: 7,
            product,
            quantity,
        }
    }
}

#[controller(prefix = "/orders")]
pub struct Orders {
    store: Arc<Store>,
}

impl Orders {
    #[get("/{id}")]
    pub async fn find(&self, Path(id): Path<u64>) -> Json<Order> {
        Json(self.store.find(id))
    }

    #[post("/new")]
    pub async fn place(&self, Json(order): Json<NewOrder>) -> Json<Order> {
        Json(self.store.place(order))
    }
}

async fn find(
    State(store): State<Arc<Store>>,
    axum::extract::Path(id): axum::extract::Path<u64>,
) -> axum::Json<Order> {
    axum::Json(store.find(id))
}

async fn place(
    State(store): State<Arc<Store>>,
    axum::Json(order): axum::Json<NewOrder>,
) -> Result<axum::Json<Order>, StatusCode> {
    order
        .validate()
        .map_err(|_| StatusCode::UNPROCESSABLE_ENTITY)?;
    Ok(axum::Json(store.place(order)))
}

fn hand_written() -> Router {
    Router::new()
        .route("/orders/{id}", routing::get(find))
        .route("/orders/new", routing::post(place))
        .with_state(Arc::new(Store {}))
}

#[tokio::main]
async fn serve(router: Router) -> std::io::Result<()> {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    eprintln!("listening on http://{}", listener.local_addr()?);
    let listener = listener.tap_io(|stream| stream.set_nodelay(true).expect("a TCP socket"));
    axum::serve(listener, router).await
}

#[application]
fn main() -> ExitCode {
    let router = match std::env::var("SERVER").as_deref() {
        Ok("bare") => hand_written(),
        Ok("hand-written") => hand_written().layer(DefaultMiddleware::new()),
        _ => return spicegen::main(),
    };
    serve(router).expect("a free port on loopback");
    ExitCode::SUCCESS
}
