use super::*;

async fn advice(picks: Value) -> Option<Advice> {
    let server = StandIn::start(move |request, _| decided(request, &picks)).await;
    let advice = server.as_system_one(&Arc::default()).advise(&situation(0)).await;
    assert_eq!(server.seen().len(), 1);
    advice
}

#[tokio::test]
async fn a_request_keeps_the_documented_format_and_limits() {
    let server = StandIn::start(|request, _| decided_click(request)).await;
    let mut deciders = server.as_system_one(&Arc::default());
    let mut crowded = situation(247);
    for (offer, how) in crowded.offers[3..].iter_mut().zip([Use::Type, Use::Select].into_iter().cycle()) {
        (offer.how, offer.options) = (how, vec!["A".into()]);
    }
    crowded.offers[2].options = (0..400).map(|n| format!("n{n}")).chain(["Large".into()]).collect();
    assert_eq!(deciders.advise(&crowded).await, clicked());

    let Seen { path, authorization, body } = &server.seen()[0];
    assert_eq!((path.as_str(), authorization), ("/v1/systemone", &Some(format!("Bearer {KEY}"))));
    assert_eq!((&body["model"], &body["state"]["goal"]), (&json!("jev-latest"), &json!(crowded.goal)));
    assert_eq!(body["questions"]["option_3"]["criteria"]["0"], "Large");
    let questions = body["questions"].as_object().unwrap();
    assert!(questions.len() <= 64);
    for question in questions.values().filter(|question| question["type"] != "noul") {
        let options = question["criteria"].as_object().unwrap();
        assert!(options.contains_key("none") && (2..=255).contains(&options.len()));
    }
    let account = deciders.account();
    assert_eq!((account.engine, account.fallback_reason), (Some("jev"), None));
    assert_eq!((account.calls, account.input_tokens, account.est_cost_usd), (1, 210, 0.0));
}

#[test]
fn the_hosted_service_is_the_default_and_has_a_price() {
    let deciders = deciders(&[("JEV_API_KEY", KEY)], &Arc::default());
    let endpoint = &deciders.models[0].0;
    assert_eq!(endpoint.url.as_str(), "https://api.typesafe.ai/v1/systemone");
    assert!((crate::system_one::cost(endpoint, 1_000_000) - 0.042).abs() < 1e-9);
}

#[tokio::test]
async fn each_step_takes_one_request() {
    let typed = |enter| Step::Type { index: 2, text: "lamp".into(), enter };
    for (picks, step) in [
        (json!({"action": "type", "type_target": "2", "text_2": "0"}), typed(false)),
        (json!({"action": "type", "type_target": "2", "text_2": "0", "enter": 0.9}), typed(true)),
        (
            json!({"action": "select", "select_target": "3", "option_3": "0"}),
            Step::Select { index: 3, option: "Large".into() },
        ),
        (json!({"action": "scroll_down", "goal_done": 0.84, "stuck": 0.84}), Step::ScrollDown),
        (json!({"action": "scroll_up"}), Step::ScrollUp),
        (json!({"action": "back"}), Step::Back),
        (json!({"action": "wait"}), Step::Wait),
        (json!({"goal_done": 0.85, "stuck": 0.9}), Step::Done),
        (json!({"stuck": 0.85}), Step::Stuck),
    ] {
        assert_eq!(advice(picks).await.unwrap().step, step);
    }
    for (destructive, is_irreversible) in [(0.49, false), (0.5, true)] {
        let advice = advice(json!({"action": "click", "click_target": "1", "destructive": destructive})).await;
        assert_eq!(advice, Some(Advice { is_irreversible, ..clicked().unwrap() }));
    }
}

#[tokio::test]
async fn an_unsure_or_malformed_answer_escalates() {
    let choice = |name, confidence, shares| json!({"choice": name, "confidence": confidence, "probabilities": shares});
    let click = |target: Value| json!({"action": "click", "click_target": target});
    let select = |option: Value| json!({"action": "select", "select_target": "3", "option_3": option});
    for picks in [
        json!({"action": "none"}),
        json!({"action": "dance"}),
        json!({"action": "done", "goal_done": 0.84}),
        json!({"action": "wait", "goal_done": 1.5}),
        json!({"action": "wait", "destructive": "NaN"}),
        json!({"action": "type", "type_target": "2", "text_2": "none"}),
        click(json!("none")),
        click(json!("99")),
        click(json!("2")),
        click(json!({})),
        click(choice("1", 0.44, json!({"1": 1}))),
        click(choice("1", 1.1, json!({"1": 1}))),
        click(choice("1", 0.9, json!({"1": 0.97}))),
        click(choice("1", 0.9, json!({"1": 0.9, "none": 0.2}))),
        click(choice("1", 0.9, json!({"1": 1.2, "none": -0.2}))),
        click(choice("1", 0.9, json!({"1": 0.4, "none": 0.6}))),
        select(json!("2")),
        select(choice("0", 0.39, json!({"0": 1}))),
    ] {
        assert!(escalates(&advice(picks.clone()).await), "{picks}");
    }
    let flat = click(choice("1", 0.9, json!({"1": 0.34, "4": 0.33, "none": 0.33})));
    let server = StandIn::start(move |request, _| decided(request, &flat)).await;
    assert!(escalates(&server.as_system_one(&Arc::default()).advise(&situation(1)).await));
}

#[tokio::test]
async fn each_documented_error_has_its_reason_and_its_tries() {
    for (status, body, reason, tries) in [
        (401, json!({"detail": format!("Bad key {KEY}")}), "invalid_key", 1),
        (403, json!({"detail": "Not authenticated"}), "invalid_key", 1),
        (402, json!({"error": {"code": 402, "message": "No credit"}}), "quota_exhausted", 1),
        (404, json!({"error": "model not found"}), "model_not_found", 1),
        (501, json!({"error": {"code": 501, "message": "not a decision model"}}), "model_not_found", 1),
        (422, json!({"detail": [{"msg": "Field required", "input": "insufficient_quota"}]}), "request_rejected", 1),
        (422, json!({"detail": "criteria is wrong"}), "request_rejected", 1),
        (400, json!({"detail": {"error_type": "max_tokens_exceeded"}}), "context_overflow", 1),
        (408, json!({}), "network_error", 3),
        (429, json!({"detail": "Slow down"}), "rate_limited", 3),
        (500, json!(null), "network_error", 3),
        (529, json!({"detail": "Overloaded"}), "network_error", 3),
    ] {
        let server = StandIn::always(status, body).await;
        let mut deciders = server.as_system_one(&Arc::default());
        assert_eq!(deciders.advise(&situation(0)).await, None);
        let account = deciders.account();
        assert_eq!((account.fallback_reason, server.seen().len()), (Some(reason), tries), "{status}");
        assert!(!account.detail.unwrap().contains(KEY));
    }
}

#[tokio::test]
async fn overflow_sends_less_for_the_rest_of_the_goal() {
    for (status, error) in [(400, json!({"detail": {"error_type": "max_tokens_exceeded"}})), (413, json!(null))] {
        let server = StandIn::start(move |request, _| match request.to_string().len() {
            ..9000 => decided_click(request),
            _ => reply(status, error.clone()),
        })
        .await;
        let mut deciders = server.as_system_one(&Arc::default());
        assert_eq!(deciders.advise(&situation(247)).await, clicked());
        let tries = server.seen().len();
        assert_eq!(deciders.advise(&situation(247)).await, clicked());
        assert!(tries > 1 && server.seen().len() == tries + 1);
    }
}

#[tokio::test]
async fn an_option_limit_is_learnt_once_for_all_goals() {
    for (most, error) in [
        (26, json!({"error": "question \"option_12\": criteria must contain 2–26 candidates"})),
        (26, json!({"error": "too many options"})),
        (52, json!({"error": {"code": 400, "message": "249 options, but this model takes at most 52"}})),
    ] {
        let widest = |request: &Value| request["questions"]["click_target"]["criteria"].as_object().unwrap().len();
        let server =
            StandIn::start(
                move |request, _| {
                    if widest(request) > most { reply(400, error.clone()) } else { decided_click(request) }
                },
            )
            .await;
        let memory = Arc::default();
        for _ in 0..2 {
            assert_eq!(server.as_system_one(&memory).advise(&situation(247)).await, clicked());
        }
        assert_eq!(server.seen().iter().map(|seen| widest(&seen.body)).collect::<Vec<_>>(), [249, most, most]);
    }
}
