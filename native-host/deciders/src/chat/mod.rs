//! Any OpenAI-compatible chat endpoint.

mod answer;

use async_openai::{error::OpenAIError, middleware::HttpRequestFactory};
use serde_json::{Value, json};
use tabclaw_goal::advice::{Advice, Situation, Use};

use crate::{
    Account,
    endpoint::Endpoint,
    escalate,
    excerpt::{Excerpt, verb},
    fault::Fault,
    target::Target,
    transport,
};

const PROMPT: &str = include_str!("prompt.txt");
const ROOM: usize = 8000;
const ANSWER_TOKENS: usize = 2048;
/// With the prompt and the short answer, this fits a context of 4,096 tokens.
const SMALL_ROOM: usize = 2400;
const SHORT_ANSWER_TOKENS: usize = 700;
/// Ollama drops what does not fit without saying so, so it gets the small prompt from the start.
const OLLAMA_PORT: u16 = 11434;
const MOST_OPTIONS: usize = 100;

pub struct Chat {
    client: Option<reqwest::Client>,
    pub room: usize,
    /// Send only the model and the messages: each other field is refused by some vendor.
    is_plain: bool,
}

impl Chat {
    pub fn new(endpoint: &Endpoint) -> Self {
        let room = if endpoint.url.port() == Some(OLLAMA_PORT) { SMALL_ROOM } else { ROOM };
        Self { client: None, room, is_plain: false }
    }

    pub async fn advise(
        &mut self,
        endpoint: &Endpoint,
        situation: &Situation,
        account: &mut Account,
    ) -> Result<Advice, Fault> {
        let client = transport::client(&mut self.client, endpoint)?;
        loop {
            let excerpt = Excerpt::new(situation, self.room, MOST_OPTIONS);
            match complete(&client, endpoint, self.request(&endpoint.model, situation, &excerpt)).await {
                Ok(reply) => {
                    let usage = &reply["usage"];
                    let cost = usage["cost"].as_f64().unwrap_or(0.0).max(0.0);
                    account.add_call(usage["prompt_tokens"].as_u64().unwrap_or(0), cost);
                    return Ok(answer::read(&reply["choices"][0], &excerpt).unwrap_or_else(escalate));
                }
                Err(Fault::Overflow) => {
                    self.room = excerpt.less_room(self.room).ok_or(Fault::Overflow)?.min(SMALL_ROOM)
                }
                Err(Fault::Rejected(400 | 422) | Fault::TooManyOptions(_)) if !self.is_plain => self.is_plain = true,
                Err(fault) => return Err(fault),
            }
        }
    }

    fn request(&self, model: &str, situation: &Situation, excerpt: &Excerpt) -> Value {
        let elements = excerpt.offers.iter().map(|offer| {
            let mut element = json!({"index": offer.index, "use": verb(offer.how), "is": offer.line});
            if offer.how == Use::Select {
                element["options"] = json!(offer.options);
            }
            element
        });
        let data = json!({
            "page": excerpt.page,
            "elements": elements.collect::<Value>(),
            "history": excerpt.history,
            "values": situation.values,
            "goal": situation.goal,
        });
        let messages = json!([{"role": "system", "content": PROMPT}, {"role": "user", "content": data.to_string()}]);
        let mut request = json!({"model": model, "messages": messages});
        if !self.is_plain {
            request["temperature"] = 0.into();
            request["max_tokens"] = if self.room > SMALL_ROOM { ANSWER_TOKENS } else { SHORT_ANSWER_TOKENS }.into();
            request["response_format"] =
                json!({"type": "json_schema", "json_schema": {"name": "step", "schema": schema()}});
        }
        request
    }
}

/// Holds a small model to the answer's shape, where the server can. The answer is checked all the same.
fn schema() -> Value {
    let actions = ["click", "type", "select", "scroll_down", "scroll_up", "back", "wait", "done", "stuck", "escalate"];
    let properties = json!({
        "action": {"type": "string", "enum": actions},
        "index": {"type": "integer"},
        "text": {"type": "string"},
        "enter": {"type": "boolean"},
        "option": {"type": "string"},
        "reason": {"type": "string"},
        "confidence": {"type": "number"},
        "irreversible": {"type": "boolean"},
    });
    json!({"type": "object", "properties": properties, "required": ["action", "confidence"], "additionalProperties": false})
}

/// The reply, or null if it is not JSON.
async fn complete(client: &reqwest::Client, endpoint: &Endpoint, request: Value) -> Result<Value, Fault> {
    let (sender, patience) = (client.clone(), endpoint.patience);
    // async-openai's own transport loses the status of errors with numeric codes, and bounds neither waits nor sizes.
    let service = tower::service_fn(move |factory: HttpRequestFactory| {
        let sender = sender.clone();
        async move {
            let sent = transport::send(&sender, factory.build().await?, patience).await;
            let body = sent.map_err(|fault| OpenAIError::Boxed(fault.into()))?;
            Ok::<_, OpenAIError>(reqwest::Response::from(http::Response::new(body)))
        }
    });
    let settings = Target::new(&endpoint.url, endpoint.headers());
    let openai = async_openai::Client::build(client.clone(), settings).with_http_service(service);
    match openai.chat().create_byot(request).await {
        Ok(reply) => Ok(reply),
        Err(OpenAIError::JSONDeserialize(..)) => Ok(Value::Null),
        Err(OpenAIError::Boxed(error)) => Err(error.downcast_ref().copied().unwrap_or(Fault::Unreachable)),
        Err(_) => Err(Fault::Unreachable),
    }
}
