//! Keeps Chrome from showing the person a file dialog that an action has set off.

use std::rc::Rc;

use serde_json::json;

use super::Tab;

/// Actions that follow one another this closely share one interception, which spares each two commands.
const LINGER_MS: f64 = 150.0;

impl Tab {
    pub(crate) fn intercept_file_choosers(&self, session: Option<&str>) {
        let tick = self.memory().tick();
        let earlier = self.live_mut().interceptions.insert(session.map(str::to_owned), tick);
        if earlier.is_none() {
            self.switch_interception(session, true);
        }
    }

    /// Takes effect after a moment, unless another action has begun by then.
    pub(crate) fn release_file_choosers(self: &Rc<Self>, session: Option<String>) {
        let Some(began) = self.live().interceptions.get(&session).copied() else { return };
        let tab = self.clone();
        self.debugger.spawn(Box::pin(async move {
            tab.debugger.sleep(LINGER_MS).await;
            if tab.live().interceptions.get(&session) == Some(&began) {
                tab.live_mut().interceptions.remove(&session);
                tab.switch_interception(session.as_deref(), false);
            }
        }));
    }

    fn switch_interception(&self, session: Option<&str>, enabled: bool) {
        drop(self.debugger.send(session, "Page.setInterceptFileChooserDialog", json!({ "enabled": enabled })));
    }
}
