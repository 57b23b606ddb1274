//! Finds a frame by its address.

use serde_json::json;
use tabclaw_engine::traffic::origin_of;
use tabclaw_engine::walls::is_captcha_address;
use tabclaw_protocol::text::{address, cited};
use tabclaw_protocol::wire::Question;
use tabclaw_protocol::{Fault, FaultKind};

use crate::tab::Document;
use crate::view::{DEEPEST_FRAME, FRAME_MS};
use crate::world::World;
use crate::{Outcome, Page};

const POLL_MS: f64 = 100.0;
const MOST_FRAMES: usize = 60;

/// A frame element, and the document in it.
struct Framed {
    outer: World,
    element: u32,
    document: Document,
}

/// An origin must be the frame's own. Other text may be anywhere in its address.
fn is_named(url: &str, wanted: &str) -> bool {
    let bare = wanted.trim_end_matches('/');
    let is_origin = bare.split_once("://").is_some_and(|(_, host)| !host.contains('/'));
    if is_origin { origin_of(url).eq_ignore_ascii_case(bare) } else { url.contains(wanted) }
}

impl Page {
    /// Waits for the frame, and puts its site to the gate with the grant that this call needs.
    pub(crate) async fn frame_named(&self, wanted: &str, patience_ms: f64) -> Outcome<World> {
        let began = self.own_time();
        loop {
            // A frame that has only just come may still be changing its document. Nothing has run in it yet.
            match self.await_frame(wanted, began, patience_ms).await {
                Err(fault) if fault.kind == FaultKind::Stale && self.own_time() - began < patience_ms => {
                    self.pause(POLL_MS).await?;
                }
                outcome => return outcome,
            }
        }
    }

    async fn await_frame(&self, wanted: &str, began: f64, patience_ms: f64) -> Outcome<World> {
        loop {
            let all = self.frames().await?;
            let mut named: Vec<&Framed> = all.iter().filter(|it| is_named(&it.document.url, wanted)).collect();
            // Frames often carry each other's addresses in their queries.
            let is_plain =
                |it: &&Framed| is_named(it.document.url.split(['?', '#']).next().unwrap_or_default(), wanted);
            if named.iter().any(is_plain) {
                named.retain(is_plain);
            }
            match named[..] {
                [] if self.own_time() - began < patience_ms => self.pause(POLL_MS).await?,
                [] => {
                    let mut sites: Vec<_> = all.iter().map(|it| address(origin_of(&it.document.url))).collect();
                    sites.sort();
                    sites.dedup();
                    let cause = format!("No frame at {} appeared within {patience_ms} ms", cited(wanted));
                    let next = match sites.is_empty() {
                        true => "The page has no frames; leave frame out".into(),
                        false => format!("The page's frames are at {}", sites.join(", ")),
                    };
                    return Err(Fault::new(FaultKind::NotFound, cause, next));
                }
                [first, ..] if named.iter().all(|it| it.document.url == first.document.url) => {
                    return self.admit_frame(first).await;
                }
                _ => {
                    let cause = format!("{} frames match {}, so nothing was run", named.len(), cited(wanted));
                    return Err(Fault::bad_arguments(cause, "Pass more of the address"));
                }
            }
        }
    }

    async fn admit_frame(&self, frame: &Framed) -> Outcome<World> {
        if is_captcha_address(&frame.document.url) {
            return Err(crate::approval::captcha());
        }
        let world = self.work_inside(&frame.outer, frame.element).await?;
        let has_context = self.tab.live().frames.get(&world.frame).is_some_and(|it| it.main.is_some());
        if world.document != frame.document.key || !has_context {
            return Err(crate::world::navigated());
        }
        // A blank or blob: frame has the rights of the site that made it.
        if frame.document.origin.starts_with("http") {
            self.guarded(self.caller.admit(Question::Visit { url: frame.document.origin.clone() })).await??;
        }
        Ok(world)
    }

    /// Hidden frames count too. What lies inside a frame that is not allowed does not.
    async fn frames(&self) -> Outcome<Vec<Framed>> {
        let (mut pending, mut found) = (vec![(self.top().await?, 0)], Vec::new());
        while let Some((outer, depth)) = pending.pop() {
            let elements: Vec<u32> = self.call(&outer, "frameIds", json!({})).await.unwrap_or_default();
            for element in elements.into_iter().take(MOST_FRAMES.saturating_sub(found.len())) {
                let inside = self.within(FRAME_MS, self.world_inside(&outer, element)).await?.and_then(Result::ok);
                let frame = self.tab.memory().frames_by_owner.get(&outer.handle(element)).cloned();
                let document = frame.and_then(|frame| self.tab.live().frames.get(&frame)?.injected.clone());
                found.extend(document.map(|document| Framed { outer: outer.clone(), element, document }));
                pending.extend(inside.filter(|_| depth + 1 < DEEPEST_FRAME).map(|world| (world, depth + 1)));
            }
        }
        Ok(found)
    }
}

#[cfg(test)]
mod tests {
    use super::is_named;

    #[test]
    fn an_origin_is_matched_whole_and_other_text_anywhere() {
        assert!(is_named("https://pay.example/a?b", "https://pay.example/"));
        assert!(!is_named("https://pay.example.other.test/", "https://pay.example"));
        assert!(is_named("https://pay.example/card/form", "card/form"));
    }
}
