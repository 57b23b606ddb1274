use tokio::{io::AsyncReadExt, net::TcpListener};

use super::*;
use crate::transport::{MOST_REPLY_BYTES, Patience};

#[test]
fn settings_say_whether_a_model_is_configured() {
    let local = "http://localhost:11434";
    for (variables, is_configured, reason) in [
        (&[][..], false, Some("no_api_key")),
        (&[("TYPESAFE_API_KEY", " \r\n")], false, Some("no_api_key")),
        (&[("TYPESAFE_API_KEY", "a\nb")], false, Some("invalid_key")),
        (&[("TYPESAFE_API_KEY", "\u{feff}a\r\n")], true, None),
        (&[("TYPESAFE_BASE_URL", local)], true, None),
        (&[("TYPESAFE_BASE_URL", "localhost:11434")], false, Some("bad_setting")),
        (&[("LLM_API_BASE", local), ("LLM_MODEL_ID", "m")], true, None),
        (&[("LLM_API_BASE", local)], false, Some("bad_setting")),
        (&[("LLM_API_KEY", KEY), ("LLM_MODEL_ID", "m")], false, Some("bad_setting")),
    ] {
        let deciders = deciders(variables, &Arc::default());
        assert_eq!(
            (deciders.is_configured(), deciders.account().fallback_reason),
            (is_configured, reason),
            "{variables:?}"
        );
    }
}

#[tokio::test]
async fn a_failed_model_is_left_for_the_rest_of_the_goal() {
    let (first, second) = (StandIn::always(403, json!({})).await, StandIn::always(200, said(CLICK)).await);
    let variables = [("TYPESAFE_BASE_URL", &*first.base), ("LLM_API_BASE", &second.base), ("LLM_MODEL_ID", "m")];
    let mut deciders = deciders(&variables, &Arc::default());
    for _ in 0..2 {
        assert_eq!(deciders.advise(&situation(0)).await, clicked());
    }
    let account = deciders.account();
    assert_eq!((account.engine, account.fallback_reason, account.calls), (Some("openai"), Some("no_api_key"), 2));
    assert_eq!(account.detail.unwrap(), "System One needs a key: set TYPESAFE_API_KEY.");
    assert_eq!(first.seen().len(), 1);
    assert!(first.seen().iter().chain(&second.seen()).all(|seen| seen.authorization.is_none()));
}

#[tokio::test]
async fn a_refused_key_rests_for_five_minutes() {
    let (server, memory) = (StandIn::always(401, json!({})).await, Arc::default());
    for (seconds_later, requests) in [(0, 1), (200, 1), (101, 2)] {
        tokio::time::pause();
        tokio::time::advance(Duration::from_secs(seconds_later)).await;
        tokio::time::resume();
        let mut deciders = server.as_system_one(&memory);
        assert_eq!(deciders.advise(&situation(0)).await, None);
        assert_eq!((deciders.account().fallback_reason, server.seen().len()), (Some("invalid_key"), requests));
    }
    deciders(&[("TYPESAFE_BASE_URL", &server.base), ("TYPESAFE_API_KEY", "new")], &memory).advise(&situation(0)).await;
    assert_eq!(server.seen().len(), 3);
}

#[test]
fn a_pause_is_what_the_server_asks_or_else_doubles() {
    let pause = |tried, headers: &[(&str, &str)]| {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        Patience::SYSTEM_ONE.pause(tried, &headers.collect()).as_millis()
    };
    assert_eq!(pause(0, &[("retry-after", "9"), ("retry-after-ms", "250")]), 250);
    assert_eq!(pause(0, &[("retry-after", "1.5")]), 1500);
    assert_eq!(pause(0, &[("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT")]), 0);
    assert!((750..=1000).contains(&pause(1, &[])));
    for nonsense in ["NaN", "-1", "inf", "1e99", "soon"] {
        assert!((375..=500).contains(&pause(0, &[("retry-after", nonsense)])));
    }
}

#[tokio::test]
async fn a_short_wait_is_taken_and_a_long_one_is_not() {
    for (seconds, advice) in [("0", clicked()), ("3600", None)] {
        let server = StandIn::start(move |request, n| match n {
            0 => (StatusCode::TOO_MANY_REQUESTS, [("retry-after", seconds)]).into_response(),
            _ => decided_click(request),
        })
        .await;
        assert_eq!(server.as_system_one(&Arc::default()).advise(&situation(0)).await, advice);
    }
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let elsewhere = StandIn::always(200, said(CLICK)).await;
    let location = elsewhere.base.clone();
    let server = StandIn::start(move |_, _| axum::response::Redirect::temporary(&location).into_response()).await;
    for mut deciders in [server.as_system_one(&Arc::default()), server.as_chat()] {
        assert_eq!(deciders.advise(&situation(0)).await, None);
        assert!(deciders.account().detail.unwrap().contains("redirects"));
    }
    assert!(elsewhere.seen().is_empty());
}

#[tokio::test]
async fn a_reply_that_is_huge_or_not_json_escalates() {
    for body in [format!("{}{}", said(CLICK), " ".repeat(MOST_REPLY_BYTES)), "<html>".into(), "[]".into()] {
        let server = StandIn::start(move |_, _| body.clone().into_response()).await;
        for mut deciders in [server.as_system_one(&Arc::default()), server.as_chat()] {
            assert!(escalates(&deciders.advise(&situation(0)).await));
        }
    }
}

async fn both_at(scheme: &str) -> (TcpListener, Deciders) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let base = format!("{scheme}://{}", listener.local_addr().unwrap());
    let variables = [("TYPESAFE_BASE_URL", &*base), ("LLM_API_BASE", &base), ("LLM_MODEL_ID", "m")];
    (listener, deciders(&variables, &Arc::default()))
}

#[tokio::test(start_paused = true)]
async fn a_silent_server_times_out() {
    let (_listener, mut deciders) = both_at("http").await;
    assert_eq!(deciders.advise(&situation(0)).await, None);
    assert_eq!(deciders.account().detail.unwrap().matches("did not answer in time").count(), 2);
}

#[tokio::test]
async fn a_server_that_hangs_up_is_a_network_error() {
    for scheme in ["http", "https"] {
        let (listener, mut deciders) = both_at(scheme).await;
        tokio::spawn(async move { while listener.accept().await.is_ok() {} });
        // Spawned, which also shows that the future is `Send`.
        let asked = tokio::spawn(async move { (deciders.advise(&situation(0)).await, deciders.account()) });
        let (advice, account) = asked.await.unwrap();
        assert_eq!((advice, account.fallback_reason), (None, Some("network_error")));
    }
}

#[tokio::test]
async fn dropping_the_future_closes_the_connection_and_keeps_the_model() {
    let (listener, mut deciders) = both_at("http").await;
    let situation = situation(0);
    let first_byte = async {
        let mut stream = listener.accept().await.unwrap().0;
        stream.read_u8().await.unwrap();
        stream
    };
    let mut stream = tokio::select! {
        stream = first_byte => stream,
        advice = deciders.advise(&situation) => panic!("{advice:?}"),
    };
    stream.read_to_end(&mut Vec::new()).await.unwrap();
    assert_eq!((deciders.models.len(), deciders.account().fallback_reason), (2, None));
}
