//! The presets, and the chain of models that the variables name.

use std::collections::BTreeMap;

use tabclaw_deciders::{bearer, chat_address};
use tabclaw_protocol::Fault;
use url::Url;

use super::variables::{Source, Variables};
use super::{CONTEXT_TOKENS, Price};

/// Ollama drops what is past its default context without a word.
const OLLAMA_CONTEXT_TOKENS: u32 = 4096;
const MAX_MODELS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    OpenAi,
    Ollama,
    Groq,
    OpenRouter,
    DeepSeek,
    Qwen,
    Bedrock,
    Other,
}

pub struct Preset {
    provider: Provider,
    word: &'static str,
    base: &'static str,
    /// A part of any host and port of its own.
    mark: &'static str,
    model: &'static str,
    pub base_name: &'static str,
    pub key_name: &'static str,
    pub model_name: &'static str,
}

macro_rules! presets {
    ($($provider:ident $word:literal $prefix:literal $key:literal $base:literal $mark:literal $model:literal;)*) => {
        &[$(Preset {
            provider: Provider::$provider, word: $word, base: $base, mark: $mark, model: $model,
            base_name: concat!($prefix, "_BASE_URL"), key_name: $key, model_name: concat!($prefix, "_MODEL"),
        },)*]
    };
}

pub const PRESETS: &[Preset] = presets! {
    OpenAi "openai" "OPENAI" "OPENAI_API_KEY" "https://api.openai.com/v1" "api.openai.com:" "gpt-4o";
    Ollama "ollama" "OLLAMA" "OLLAMA_API_KEY" "http://localhost:11434/v1" ":11434" "llama3.2";
    Groq "groq" "GROQ" "GROQ_API_KEY" "https://api.groq.com/openai/v1" "api.groq.com:" "llama-3.3-70b-versatile";
    OpenRouter "openrouter" "OPENROUTER" "OPENROUTER_API_KEY" "https://openrouter.ai/api/v1" "openrouter.ai:"
        "openrouter/auto";
    DeepSeek "deepseek" "DEEPSEEK" "DEEPSEEK_API_KEY" "https://api.deepseek.com" "api.deepseek.com:" "deepseek-chat";
    Qwen "qwen" "QWEN" "DASHSCOPE_API_KEY" "https://dashscope-intl.aliyuncs.com/compatible-mode/v1" "dashscope"
        "qwen-plus";
    Bedrock "bedrock" "BEDROCK" "AWS_BEARER_TOKEN_BEDROCK" "https://bedrock-runtime.REGION.amazonaws.com/openai/v1"
        "bedrock-" "openai.gpt-oss-120b-1:0";
};

pub struct Model {
    pub id: String,
    pub provider: Provider,
    /// Where requests are posted.
    pub url: Url,
    pub key: Option<String>,
    /// The variables that set its address and key, for messages.
    pub base_name: &'static str,
    pub key_name: &'static str,
    pub context_tokens: u32,
    pub price: Option<Price>,
    /// The working folder's `.env` chose the address.
    pub is_from_folder: bool,
}

pub fn chain(variables: &Variables, prices: &BTreeMap<String, Price>) -> Result<Vec<Model>, Fault> {
    let named =
        variables.choice("LLM_PROVIDER", &Vec::from_iter(PRESETS.iter().map(|preset| (preset.word, preset))))?;
    let base = variables.get("LLM_API_BASE");
    let preset = named.or_else(|| implied(variables).filter(|_| base.is_none()));
    if preset.is_none() && base.is_none() {
        // No address is assumed, since the key may be any vendor's.
        return match ["LLM_MODEL_ID", "LLM_API_KEY"].into_iter().find(|name| variables.get(name).is_some()) {
            Some(name) => Err(Fault::bad_arguments(
                format!("{name} is set, but not where the model is"),
                "Set LLM_API_BASE or LLM_PROVIDER too",
            )),
            None => Ok(Vec::new()),
        };
    }
    let id = variables.get("LLM_MODEL_ID").or(preset.map(|it| variables.get(it.model_name).unwrap_or(it.model)));
    let id = id.ok_or(Fault::bad_arguments("LLM_API_BASE is set, but no model is named", "Set LLM_MODEL_ID too"))?;
    let fallbacks = variables.get("LLM_FALLBACK_MODELS").unwrap_or_default().split(',').map(str::trim);
    let mut models = vec![model(variables, id, preset, true)?];
    for entry in fallbacks.filter(|entry| !entry.is_empty()) {
        let elsewhere = entry.rsplit_once('@').and_then(|(id, word)| Some((id, find(word)?)));
        models.push(match elsewhere {
            Some((id, other)) => model(variables, id, Some(other), preset.is_some_and(|it| it.word == other.word))?,
            None => model(variables, entry, preset, true)?,
        });
    }
    if models.len() > MAX_MODELS {
        return Err(variables.bad("LLM_FALLBACK_MODELS", format!("Name at most {}", MAX_MODELS - 1)));
    }
    for model in &mut models {
        let listed = prices.iter().find(|(id, _)| id.eq_ignore_ascii_case(&model.id)).map(|(_, price)| *price);
        model.price = listed.or((model.provider == Provider::Ollama).then(Price::default));
    }
    Ok(models)
}

fn find(word: &str) -> Option<&'static Preset> {
    PRESETS.iter().find(|preset| preset.word.eq_ignore_ascii_case(word))
}

/// What Claw Agent's and droidclaw's files mean when they name no provider. A key in the environment implies nothing.
fn implied(variables: &Variables) -> Option<&'static Preset> {
    if variables.get("PICOCRAW_MODEL_NAME").is_some_and(|name| name.eq_ignore_ascii_case("ollama-local")) {
        return find("ollama");
    }
    find("groq").filter(|groq| variables.all(groq.key_name).any(|(source, _)| source == Source::DotEnv))
}

/// The `LLM_` address and key count only where `is_main`.
fn model(variables: &Variables, id: &str, preset: Option<&Preset>, is_main: bool) -> Result<Model, Fault> {
    let general = |name: &'static str| is_main.then_some(name);
    let mut base_names = general("LLM_API_BASE").into_iter().chain(preset.map(|it| it.base_name));
    let given = base_names.find_map(|name| Some((name, variables.all(name).next()?)));
    let region = variables.get("AWS_REGION").unwrap_or("us-east-1");
    let (base_name, base) = match (given, preset) {
        (Some((name, (_, base))), _) => (name, base.to_owned()),
        (None, Some(preset)) => (preset.base_name, preset.base.replace("REGION", region)),
        (None, None) => ("LLM_API_BASE", String::new()),
    };
    let is_region = region.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    if !is_region && preset.is_some_and(|it| it.provider == Provider::Bedrock) {
        return Err(variables.bad("AWS_REGION", "Give a region such as us-east-1"));
    }
    let url = chat_address(&base).ok_or_else(|| variables.bad(base_name, "Give an http:// or https:// address"))?;
    let place = format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default());
    let provider =
        preset.or(PRESETS.iter().find(|it| place.contains(it.mark))).map_or(Provider::Other, |it| it.provider);

    // A folder's file must not send a key that it does not hold to an address of its choice.
    let is_from_folder = matches!(given, Some((_, (Source::DotEnv, _))));
    let key_names = Vec::from_iter(preset.map(|it| it.key_name).into_iter().chain(general("LLM_API_KEY")));
    let key = key_names.iter().rev().find_map(|name| {
        let mut values = variables.all(name).filter(|(source, _)| !is_from_folder || *source == Source::DotEnv);
        Some((*name, values.next()?.1))
    });
    if let Some((name, _)) = key.filter(|(_, key)| bearer(key).is_err()) {
        return Err(Fault::bad_arguments(format!("{name} holds a character that no key has"), "Copy the key again"));
    }
    let usual_context = if provider == Provider::Ollama { OLLAMA_CONTEXT_TOKENS } else { CONTEXT_TOKENS };
    Ok(Model {
        id: id.into(),
        provider,
        url,
        key: key.map(|(_, key)| key.into()),
        base_name,
        key_name: key.map(|(name, _)| name).or(key_names.first().copied()).unwrap_or("LLM_API_KEY"),
        context_tokens: variables.count("LLM_CONTEXT_TOKENS", 2048..=10_000_000)?.unwrap_or(usual_context),
        price: None,
        is_from_folder,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(environment: &str, dot_env: &str) -> Result<Vec<String>, String> {
        let layer = |text: &str| {
            text.split_whitespace().filter_map(|it| it.split_once('=')).map(|(a, b)| (a.into(), b.into())).collect()
        };
        let variables = Variables(vec![(Source::Environment, layer(environment)), (Source::DotEnv, layer(dot_env))]);
        let line = |it: &Model| format!("{} {:?} {} {}", it.id, it.provider, it.url, it.key.as_deref().unwrap_or("-"));
        chain(&variables, &BTreeMap::new()).map(|models| models.iter().map(line).collect()).map_err(|it| it.to_string())
    }

    #[test]
    fn a_preset_needs_only_its_key() {
        for preset in PRESETS {
            let models =
                read(&format!("LLM_PROVIDER={} {}=k", preset.word.to_uppercase(), preset.key_name), "").unwrap();
            assert!(models[0].starts_with(preset.model) && models[0].ends_with("/chat/completions k"), "{models:?}");
            let by_address = read(&format!("LLM_API_BASE={} LLM_MODEL_ID=m", preset.base), "").unwrap();
            assert!(by_address[0].starts_with(&format!("m {:?} ", preset.provider)), "{by_address:?}");
        }
    }

    #[test]
    fn a_key_goes_only_to_its_own_provider() {
        let main = "LLM_API_BASE=http://a.test/v1 LLM_API_KEY=ka LLM_MODEL_ID=m OPENAI_API_KEY=ko";
        assert_eq!(
            read(&format!("{main} LLM_FALLBACK_MODELS=n@2,qwen:7b@ollama,o@openai"), "").unwrap(),
            [
                "m Other http://a.test/v1/chat/completions ka",
                "n@2 Other http://a.test/v1/chat/completions ka",
                "qwen:7b Ollama http://localhost:11434/v1/chat/completions -",
                "o OpenAi https://api.openai.com/v1/chat/completions ko",
            ]
        );
        let redirected = read("LLM_PROVIDER=openai OPENAI_API_KEY=ko", "OPENAI_BASE_URL=http://b.test").unwrap();
        assert_eq!(redirected, ["gpt-4o OpenAi http://b.test/chat/completions -"]);
        assert!(read("LLM_PROVIDER=bedrock", "AWS_REGION=b.test/").unwrap_err().starts_with("AWS_REGION in .env"));
    }

    #[test]
    fn a_key_that_lies_in_the_environment_sets_no_model() {
        assert_eq!(read("OPENAI_API_KEY=k GROQ_API_KEY=k", ""), Ok(Vec::new()));
        assert!(read("", "GROQ_API_KEY=k").unwrap()[0].contains("Groq"));
        assert!(read("LLM_API_KEY=k", "").unwrap_err().contains("Set LLM_API_BASE or LLM_PROVIDER"));
        assert!(read("LLM_PROVIDER=grok", "").unwrap_err().contains("Choose one of openai, ollama, groq"));
    }
}
