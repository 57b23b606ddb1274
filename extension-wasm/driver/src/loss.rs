//! A tab whose page is gone or silent. Calls are told why, and it can still be sent to another page.

use std::rc::Rc;

use serde_json::json;
use tabclaw_protocol::{Fault, FaultKind};

use crate::page::HUNG_MS;
use crate::tab::text_of;
use crate::{Outcome, Page, Tab};

impl Tab {
    pub fn crashed(&self) -> Fault {
        Fault::new(FaultKind::TabCrashed, format!("Tab {} crashed", self.id), "Load it again with chrome_navigate")
    }

    fn silent(&self) -> Fault {
        let cause = format!(
            "Tab {} does not answer: a dialog, a script or a load began before the debugger was attached",
            self.id
        );
        Fault::new(FaultKind::TabCrashed, cause, "Load a page in it with chrome_navigate, or else close it")
    }

    /// Resolves when nothing more can be done in the tab.
    pub async fn loss(&self) -> Fault {
        self.until(|live| live.lost.clone()).await
    }

    /// Finishes attaching without the page's help. If `set_up` ends after all, the page is back.
    pub(crate) async fn do_without_page(
        self: &Rc<Self>,
        why: Option<Fault>,
        set_up: impl Future<Output = Outcome<()>> + 'static,
    ) -> Outcome<()> {
        // The gate must know the top frame, which has its target's id.
        let target = self.debugger.send(None, "Target.getTargetInfo", json!({})).await?;
        let (tab, why) = (self.clone(), why.unwrap_or_else(|| self.silent()));
        self.live_mut().top = text_of(&target["targetInfo"]["targetId"]);
        self.live_mut().lacks_set_up = true;
        self.live_mut().lost = Some(why.clone());
        self.debugger.spawn(Box::pin(async move {
            if set_up.await.is_ok() {
                tab.live_mut().lacks_set_up = false;
                tab.live_mut().lost.take_if(|lost| *lost == why);
            }
        }));
        Ok(())
    }
}

impl Page {
    /// Sets the tab up on a blank page, if its own could not be. Chrome forgets what it was told while there was none.
    pub(crate) async fn revive(&self) -> Outcome<bool> {
        if !self.tab.live().lacks_set_up {
            return Ok(false);
        }
        self.tab.live_mut().lost = None;
        let blank = self.tab.debugger.send(None, "Page.navigate", json!({ "url": "about:blank" }));
        self.within(HUNG_MS, blank).await?.ok_or_else(|| self.tab.silent())??;
        self.tab.attached("about:blank", None).await?;
        self.check().map(|()| true)
    }
}
