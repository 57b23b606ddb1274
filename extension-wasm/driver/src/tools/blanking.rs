//! Keeps out of pictures and printouts what may not be read: closed frames, and what was typed in private.

use serde_json::json;
use tabclaw_engine::words::counted;

use crate::view::{Scope, View};
use crate::world::World;
use crate::{Outcome, Page};

/// It all shows again when this is dropped.
pub(super) struct Blanking<'a> {
    page: &'a Page,
    worlds: Vec<World>,
    count: usize,
}

impl<'a> Blanking<'a> {
    pub async fn begin(page: &'a Page, scope: &Scope) -> Outcome<Self> {
        let has_frames = page.tab.live().frames.len() > 1;
        let view = if has_frames {
            page.view(scope).await?
        } else {
            View { worlds: vec![page.top().await?], ..View::default() }
        };
        let blanking = Self { page, worlds: view.worlds, count: view.unread.len() };
        for world in &blanking.worlds {
            let frames = view.unread.iter().filter(|frame| frame.document == world.document).map(|frame| frame.element);
            page.call::<()>(world, "blank", json!({ "frames": frames.collect::<Vec<_>>() })).await?;
        }
        Ok(blanking)
    }

    pub fn row(&self) -> Option<String> {
        (self.count > 0).then(|| format!("~ {} left blank; chrome_read_dom says why", counted(self.count, "frame")))
    }
}

impl Drop for Blanking<'_> {
    fn drop(&mut self) {
        self.worlds.iter().for_each(|world| self.page.tell(world, "unblank", json!({})));
    }
}
