//! One request to a model, with its retries and its bounds.

use std::{
    hash::{BuildHasher, RandomState},
    net::IpAddr,
    time::{Duration, SystemTime},
};

use http::HeaderMap;
use reqwest::{Client, ClientBuilder, Request, Url, redirect::Policy};
use tokio::time::{Instant, sleep, timeout};

use crate::{endpoint::Endpoint, fault::Fault};

pub const MOST_REPLY_BYTES: usize = 1 << 20;
const RETRIES: u32 = 2;

#[derive(Clone, Copy)]
pub struct Patience {
    pub each_try: Duration,
    pub in_all: Duration,
    pub first_pause: Duration,
}

impl Patience {
    pub const SYSTEM_ONE: Self = Self {
        each_try: Duration::from_secs(10),
        in_all: Duration::from_secs(30),
        first_pause: Duration::from_millis(500),
    };
    /// A local model on a CPU reads slowly.
    pub const CHAT: Self =
        Self { each_try: Duration::from_secs(90), in_all: Duration::from_secs(90), ..Self::SYSTEM_ONE };

    /// The pause after try number `tried`, from 0: what the server asks for, else doubling, less up to a quarter.
    pub fn pause(self, tried: u32, headers: &HeaderMap) -> Duration {
        let jitter = (RandomState::new().hash_one(tried) % 1000) as f64 / 4000.0;
        asked_pause(headers).unwrap_or_else(|| (self.first_pause * (1 << tried)).mul_f64(1.0 - jitter))
    }
}

fn asked_pause(headers: &HeaderMap) -> Option<Duration> {
    let text = |name: &str| headers.get(name)?.to_str().ok();
    let number = |name: &str, unit: f64| Duration::try_from_secs_f64(text(name)?.parse::<f64>().ok()? * unit).ok();
    number("retry-after-ms", 0.001).or_else(|| number("retry-after", 1.0)).or_else(|| {
        let date = httpdate::parse_http_date(text("retry-after")?).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    })
}

/// The client in `slot`, built on first use.
pub fn client(slot: &mut Option<Client>, endpoint: &Endpoint) -> Result<Client, Fault> {
    if let Some(client) = slot {
        return Ok(client.clone());
    }
    let client = client_builder(&endpoint.url).no_proxy().build().map_err(|_| Fault::Unreachable)?;
    Ok(slot.insert(client).clone())
}

/// A client for this address. It follows no redirect, which could take a key elsewhere.
pub fn client_builder(url: &Url) -> ClientBuilder {
    // An error means that it is installed already.
    #[cfg(not(any(windows, target_os = "macos")))]
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but aws-lc is slow to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut builder = Client::builder().redirect(Policy::none());
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    if host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback()) {
        builder = builder.no_proxy();
    }
    // Spares reading the system's certificates.
    if url.scheme() == "http" { builder.tls_certs_only([]) } else { builder }
}

/// The body of a reply that tells of no fault. One past [`MOST_REPLY_BYTES`] comes back empty.
pub async fn send(client: &Client, request: Request, patience: Patience) -> Result<Vec<u8>, Fault> {
    let deadline = Instant::now() + patience.in_all;
    let left = || deadline.saturating_duration_since(Instant::now());
    let mut tried = 0;
    loop {
        let copy = request.try_clone().ok_or(Fault::Unreachable)?;
        let (fault, headers) = match timeout(patience.each_try.min(left()), exchange(client, copy)).await {
            Ok(Ok((status, headers, body))) => match Fault::of_reply(status, &body) {
                Some(fault) => (fault, headers),
                None => return Ok(body),
            },
            Ok(Err(_)) => (Fault::Unreachable, HeaderMap::new()),
            Err(_) => (Fault::TimedOut, HeaderMap::new()),
        };
        let pause = patience.pause(tried, &headers);
        if !fault.may_pass() || tried == RETRIES || pause >= left() {
            return Err(fault);
        }
        sleep(pause).await;
        tried += 1;
    }
}

async fn exchange(client: &Client, request: Request) -> reqwest::Result<(u16, HeaderMap, Vec<u8>)> {
    let mut response = client.execute(request).await?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > MOST_REPLY_BYTES {
            body = Vec::new();
            break;
        }
        body.extend_from_slice(&chunk);
    }
    Ok((response.status().as_u16(), std::mem::take(response.headers_mut()), body))
}
