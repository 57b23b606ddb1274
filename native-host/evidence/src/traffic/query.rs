//! Filters and orders the captured requests.

use serde_json::{Value, json};
use tabclaw_protocol::evidence::{SortKey, SortOrder, TrafficQuery};

use super::index::Summary;
use super::{brief, har, headers};
use crate::json::{Needle, merge, passes, pick};
use crate::store::Profile;
use crate::study::shown_path;
use crate::{Outcome, Study};

pub fn requests(study: &Study, asked: &TrafficQuery) -> Outcome<Value> {
    let (mut answer, page) = page(study, asked, SortOrder::Desc)?;
    let rows: Vec<Value> = study.profile.rows_of(&page).map(|row| brief(&row)).collect();
    let sockets = rows.iter().filter(|row| row["resourceType"] == "WebSocket").map(|row| pick(row, "requestId url"));
    answer["websockets"] = sockets.collect();
    answer["requests"] = rows.into();
    Ok(answer)
}

pub fn in_order(study: &Study, asked: &TrafficQuery) -> Outcome<Value> {
    let (mut answer, page) = page(study, asked, SortOrder::Asc)?;
    let item = |row: Value| {
        let mut item = brief(&row);
        merge(&mut item, pick(&row, "timestamp initiatorType"));
        item["phases"] = har::phases(&row).into_iter().filter(|(_, ms)| *ms > 0.0).collect();
        item
    };
    answer["timeline"] = study.profile.rows_of(&page).map(item).collect();
    Ok(answer)
}

fn page(study: &Study, asked: &TrafficQuery, usual: SortOrder) -> Outcome<(Value, Vec<Summary>)> {
    let mut limits = study.journals()?;
    let mut found = matching(&study.profile, asked)?;
    found.sort_by(|a, b| match asked.sort_by {
        SortKey::Start | SortKey::Time => a.number.cmp(&b.number),
        SortKey::Status => a.status.cmp(&b.status),
        SortKey::Duration => a.duration_ms.total_cmp(&b.duration_ms),
        SortKey::Size => a.bytes.cmp(&b.bytes),
        SortKey::Url => a.url.cmp(&b.url),
        SortKey::Method => a.method.cmp(&b.method),
    });
    if asked.sort_dir.unwrap_or(usual) == SortOrder::Desc {
        found.reverse();
    }
    let total = found.len();
    let page: Vec<_> = found.into_iter().skip(asked.offset as usize).take(asked.limit as usize).collect();
    let end = asked.offset as usize + page.len();
    limits.extend((end < total).then(|| format!("{} more; go on with offset {end}", total - end)));
    let is_filter = |(name, value): &(&String, &Value)| {
        !value.is_null() && !["sortBy", "sortDir", "limit", "offset"].contains(&name.as_str())
    };
    let filters = json!(asked);
    let filters: Value =
        crate::json::fields(&filters).filter(is_filter).map(|(name, it)| (name.clone(), it.clone())).collect();
    let dir = shown_path(study.profile.folder.dir());
    Ok((
        json!({ "count": page.len(), "total": total, "filtersApplied": filters, "evidenceDir": dir, "limits": limits }),
        page,
    ))
}

pub fn matching(profile: &Profile, asked: &TrafficQuery) -> Outcome<Vec<Summary>> {
    let (url, mime) = (Needle::given(&asked.url_contains)?, Needle::given(&asked.mime_contains)?);
    let captures = profile.captures_in(&asked.label)?;
    let is = |wanted: &Option<String>, own: &str| wanted.as_ref().is_none_or(|it| it.trim().eq_ignore_ascii_case(own));
    let mut found = profile.summaries(|it| {
        let flags = [
            (asked.failed, it.failed),
            (asked.redirected, it.redirected),
            (asked.from_cache, it.from_cache),
            (asked.from_service_worker, it.from_service_worker),
            (asked.has_request_body, it.has_request_body),
            (asked.has_response_body, it.has_response_body),
        ];
        let without_port =
            it.host().rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).map_or(it.host(), |it| it.0);
        flags.iter().all(|(wanted, own)| wanted.is_none_or(|wanted| wanted == *own))
            && asked.status.is_none_or(|status| it.status == Some(status))
            && asked.status_min.is_none_or(|lowest| it.status >= Some(lowest))
            && asked.status_max.is_none_or(|highest| it.status.is_some_and(|status| status <= highest))
            && is(&asked.method, &it.method)
            && is(&asked.resource_type, &it.kind)
            && (is(&asked.hostname, it.host()) || is(&asked.hostname, without_port))
            && captures.as_ref().is_none_or(|captures| captures.contains(&it.capture))
            && passes(&url, &it.url)
            && passes(&mime, &it.mime)
    });
    for (field, filter) in [("requestHeaders", &asked.request_header), ("responseHeaders", &asked.response_header)] {
        filter.iter().try_for_each(|filter| headers::retain(profile, &mut found, field, filter))?;
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recorder::tests::{Bench, PAGE, exchange};

    #[test]
    fn filters_combine_and_see_requests_that_are_under_way() {
        let bench = Bench::new();
        bench.hear(PAGE, &exchange("1", "https://a.test/One", 200, json!({ "body": "ok" })));
        bench.hear(PAGE, &exchange("2", "https://b.test:8443/two", 500, json!({})));
        bench.hear(PAGE, &exchange("3", "https://a.test/three", 404, json!({}))[..2]);
        let cases = [
            (json!({}), vec![1, 2, 3]),
            (json!({ "urlContains": "/one" }), vec![1]),
            (json!({ "hostname": "B.test" }), vec![2]),
            (json!({ "failed": true, "statusMax": 499 }), vec![3]),
            (json!({ "hasResponseBody": true, "method": "get" }), vec![1]),
            (json!({ "responseHeader": { "name": "Server", "valueContains": "S" } }), vec![1, 3]),
            (json!({ "requestHeader": { "name": "x-token", "valueContains": "abcdef" } }), vec![]),
            (json!({ "label": "Capture-1", "status": 500 }), vec![2]),
        ];
        for (filter, expected) in cases {
            let found = matching(&bench.profile, &serde_json::from_value(filter.clone()).unwrap()).unwrap();
            assert_eq!(found.iter().map(|it| it.number).collect::<Vec<_>>(), expected, "{filter}");
        }
    }
}
