//! A client for tests that calls the router without a socket.

use std::net::{Ipv4Addr, SocketAddr};

use axum::{
    Router,
    body::{Body, Bytes},
    extract::ConnectInfo,
    http::{self, HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header::CONTENT_TYPE},
};
use futures_util::future::BoxFuture;
use http_body_util::BodyExt;
use serde::{Serialize, de::DeserializeOwned};
use tower::ServiceExt;

use crate::problem::InternalCause;

/// Calls a router in the same process. It is meant for tests, and panics on misuse.
///
/// ```
/// use spicekit_web::{Json, TestClient, axum::{Router, routing::post}};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() {
/// let double = post(|Json(number): Json<u8>| async move { Json(number * 2) });
/// // In an application: `app.http().client()`.
/// let client = TestClient::new(Router::new().route("/double", double));
/// assert_eq!(client.post("/double").json(&21).await.json::<u8>(), 42);
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct TestClient {
    router: Router,
}

macro_rules! methods {
    ($($name:ident $method:ident,)*) => {$(
        #[doc = concat!("Starts a `", stringify!($method), "` request.")]
        pub fn $name(&self, path: impl AsRef<str>) -> TestRequest {
            self.request(Method::$method, path)
        }
    )*};
}

impl TestClient {
    /// A client of any router.
    pub fn new(router: Router) -> Self {
        Self { router }
    }

    methods! {
        get GET,
        post POST,
        put PUT,
        patch PATCH,
        delete DELETE,
    }

    /// Starts a request from the peer `127.0.0.1:0`. The path may have a query.
    pub fn request(&self, method: Method, path: impl AsRef<str>) -> TestRequest {
        let peer = ConnectInfo(SocketAddr::from((Ipv4Addr::LOCALHOST, 0)));
        let head = http::Request::builder().method(method).uri(path.as_ref());
        TestRequest {
            router: self.router.clone(),
            head: head.extension(peer),
            body: Body::empty(),
        }
    }
}

/// A request that is sent by awaiting it.
///
/// # Panics
///
/// Awaiting panics if the path or a header is not valid, or if the response body fails.
#[derive(Debug)]
#[must_use = "a request is sent by awaiting it"]
pub struct TestRequest {
    router: Router,
    head: http::request::Builder,
    body: Body,
}

impl TestRequest {
    /// Adds a header.
    pub fn header<N, V>(mut self, name: N, value: V) -> Self
    where
        N: TryInto<HeaderName, Error: Into<http::Error>>,
        V: TryInto<HeaderValue, Error: Into<http::Error>>,
    {
        self.head = self.head.header(name, value);
        self
    }

    /// Adds a request extension, as a layer would. A `ConnectInfo<SocketAddr>` sets the peer.
    pub fn extension<T: Clone + Send + Sync + 'static>(mut self, value: T) -> Self {
        self.head = self.head.extension(value);
        self
    }

    /// Sets the body as it is.
    pub fn body(mut self, body: impl Into<Body>) -> Self {
        self.body = body.into();
        self
    }

    /// Sets a JSON body and, unless there is one, its content type.
    ///
    /// # Panics
    ///
    /// If the value cannot be written as JSON.
    #[track_caller]
    pub fn json(mut self, value: &(impl Serialize + ?Sized)) -> Self {
        if let Some(headers) = self.head.headers_mut() {
            let json = HeaderValue::from_static("application/json");
            headers.entry(CONTENT_TYPE).or_insert(json);
        }
        self.body(serde_json::to_vec(value).expect("the request body cannot be written as JSON"))
    }

    /// Sends the request and leaves the response body unread, for one that does not end.
    ///
    /// # Panics
    ///
    /// If the path or a header is not valid.
    pub async fn streaming(self) -> axum::response::Response {
        let request = self.head.body(self.body);
        let request = request.expect("the request's path or one of its headers is not valid");
        let Ok(response) = self.router.oneshot(request).await;
        response
    }
}

impl IntoFuture for TestRequest {
    type Output = TestResponse;
    type IntoFuture = BoxFuture<'static, TestResponse>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async {
            let (mut head, body) = self.streaming().await.into_parts();
            let body = body.collect().await.expect("the response body failed");
            TestResponse {
                status: head.status,
                cause: head.extensions.remove(),
                headers: head.headers,
                body: body.to_bytes(),
            }
        })
    }
}

/// A response whose body has been read to its end.
#[derive(Clone, Debug)]
pub struct TestResponse {
    status: StatusCode,
    headers: HeaderMap,
    body: Bytes,
    cause: Option<InternalCause>,
}

impl TestResponse {
    /// The status.
    pub fn status(&self) -> StatusCode {
        self.status
    }

    /// The headers.
    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }

    /// What [`Problem::internal`](crate::Problem::internal) or a panic kept from the client.
    pub fn internal_cause(&self) -> Option<&str> {
        self.cause.as_ref().map(|cause| cause.0.as_str())
    }

    /// The body.
    pub fn bytes(&self) -> &[u8] {
        &self.body
    }

    /// The body as text, with anything that is not UTF-8 replaced.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    /// The body as a `T`.
    ///
    /// # Panics
    ///
    /// If it is not one. The message shows the status and the body.
    #[track_caller]
    pub fn json<T: DeserializeOwned>(&self) -> T {
        match serde_json::from_slice(&self.body) {
            Ok(value) => value,
            Err(error) => panic!(
                "the {} response is not a `{}`: {error}\n{}",
                self.status,
                std::any::type_name::<T>(),
                self.text()
            ),
        }
    }
}
