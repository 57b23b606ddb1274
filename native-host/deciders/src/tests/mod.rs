//! Both deciders against stand-in servers on loopback.

mod chat;
mod falling_back;
mod system_one;

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::{Json, Router, response::IntoResponse, response::Response};
use http::{HeaderMap, StatusCode, Uri};
use serde_json::{Map, Value, json};
use tabclaw_goal::advice::{Advice, Offer, Situation, Step, Use};

use crate::{Deciders, Memory};

const KEY: &str = "key-0123456789";

#[derive(Clone)]
struct Seen {
    path: String,
    authorization: Option<String>,
    body: Value,
}

struct StandIn {
    base: String,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl StandIn {
    /// `answer` gets each request's body and its number, from 0.
    async fn start(answer: impl Fn(&Value, usize) -> Response + Clone + Send + Sync + 'static) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let stand_in = Self { base: format!("http://{}", listener.local_addr().unwrap()), seen: Arc::default() };
        let seen = stand_in.seen.clone();
        let router = Router::new().fallback(move |uri: Uri, headers: HeaderMap, Json(body): Json<Value>| async move {
            let mut seen = seen.lock().unwrap();
            let response = answer(&body, seen.len());
            let authorization = headers.get("authorization").map(|value| value.to_str().unwrap().into());
            seen.push(Seen { path: uri.path().into(), authorization, body });
            response
        });
        tokio::spawn(async { axum::serve(listener, router).await });
        stand_in
    }

    async fn always(status: u16, body: Value) -> Self {
        Self::start(move |_, _| reply(status, body.clone())).await
    }

    fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }

    fn as_system_one(&self, memory: &Arc<Memory>) -> Deciders {
        deciders(&[("TYPESAFE_BASE_URL", &self.base), ("TYPESAFE_API_KEY", KEY)], memory)
    }

    fn as_chat(&self) -> Deciders {
        let base = format!("{}/v1/", self.base);
        deciders(&[("LLM_API_BASE", &base), ("LLM_API_KEY", KEY), ("LLM_MODEL_ID", "small")], &Arc::default())
    }
}

fn deciders(variables: &[(&str, &str)], memory: &Arc<Memory>) -> Deciders {
    let lookup = |name: &str| {
        assert!(tabclaw_link::Caller::MODEL_VARIABLES.contains(&name), "{name} is not listed");
        variables.iter().find(|(known, _)| *known == name).map(|(_, value)| value.to_string())
    };
    let mut deciders = Deciders::new(lookup, memory.clone());
    deciders.models.iter_mut().for_each(|(endpoint, _)| endpoint.patience.first_pause = Duration::ZERO);
    deciders
}

fn reply(status: u16, body: Value) -> Response {
    (StatusCode::from_u16(status).unwrap(), Json(body)).into_response()
}

/// A link (1), a field (2), a dropdown (3) and as many more links as asked.
fn situation(links: u32) -> Situation {
    let offer = |index, how, line: &str| Offer { index, how, line: line.into(), options: Vec::new() };
    let mut offers = vec![
        offer(1, Use::Click, r#"link "Help""#),
        offer(2, Use::Type, r#"searchbox "Search""#),
        Offer { options: vec!["Small".into(), "Large".into()], ..offer(3, Use::Select, r#"combobox "Size""#) },
    ];
    offers.extend((4..4 + links).map(|n| offer(n, Use::Click, &format!(r#"link "Lamp {n}" in "台灯 | Catalogue""#))));
    Situation {
        goal: "Find a large lamp".into(),
        offers,
        texts: (0..links).map(|n| format!("Lamp {n} is in stock")).collect(),
        values: vec!["lamp".into()],
        ..Situation::default()
    }
}

/// System One's reply to a request. A question that is not in `picks` gets "none" or 0.
fn decided(request: &Value, picks: &Value) -> Response {
    let answer = |(name, question): (&String, &Value)| {
        let answer = match (&picks[name], question["type"] == "noul") {
            (whole @ Value::Object(_), _) => whole.clone(),
            (pick, true) => json!({"type": "noul", "noul": if pick.is_null() { json!(0) } else { pick.clone() }}),
            (pick, false) => {
                let pick = pick.as_str().unwrap_or("none");
                json!({"type": "choice", "choice": pick, "confidence": 0.9, "probabilities": {pick: 1}})
            }
        };
        (name.clone(), answer)
    };
    let answers: Map<_, _> = request["questions"].as_object().unwrap().iter().map(answer).collect();
    reply(200, json!({"model": "jev-1.14.0", "usage": {"input_tokens": 210}, "answers": answers}))
}

fn decided_click(request: &Value) -> Response {
    decided(request, &json!({"action": "click", "click_target": "1"}))
}

const CLICK: &str = r#"{"action":"click","index":1,"confidence":0.9}"#;

fn said(content: &str) -> Value {
    json!({"choices": [{"message": {"content": content}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 70}})
}

fn clicked() -> Option<Advice> {
    Some(Advice { step: Step::Click { index: 1 }, confidence: 0.9, is_irreversible: false })
}

fn escalates(advice: &Option<Advice>) -> bool {
    matches!(advice, Some(Advice { step: Step::Escalate { .. }, .. }))
}
