//! The demo's site, served on loopback. It keeps what it is sent, so that the demo need not take the browser's word.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::response::Html;
use axum::routing::{get, post};
use serde_json::Value;
use tabclaw_link::locked;
use tabclaw_protocol::{Fault, FaultKind};
use tokio::net::TcpListener;

const TEAS: &str = r#"["Breakfast blend", "Jasmine green", "Milk oolong", "Mountain oolong", "Smoked black"]"#;

pub struct Shop {
    pub url: String,
    received: Arc<Mutex<Vec<Value>>>,
}

impl Shop {
    /// Serves until the process ends.
    pub async fn open() -> Result<Self, Fault> {
        let cannot_listen = |error| {
            Fault::new(FaultKind::Io, format!("Cannot listen on 127.0.0.1: {error}"), "Check that loopback is up")
        };
        let listener = TcpListener::bind("127.0.0.1:0").await.map_err(cannot_listen)?;
        let url = format!("http://{}/", listener.local_addr().map_err(cannot_listen)?);

        let received = Arc::new(Mutex::new(Vec::new()));
        let book = received.clone();
        let receive = |body: String| async move { locked(&book).push(serde_json::from_str(&body).unwrap_or_default()) };
        let routes = Router::new()
            .route("/", get(Html(include_str!("shop.html"))))
            .route("/shop.js", get(([(CONTENT_TYPE, "text/javascript")], include_str!("shop.js"))))
            .route("/teas", get(TEAS))
            .route("/basket", post(receive));
        tokio::spawn(axum::serve(listener, routes).into_future());
        Ok(Self { url, received })
    }

    pub fn received(&self) -> Vec<Value> {
        locked(&self.received).clone()
    }
}
