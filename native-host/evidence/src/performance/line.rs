//! A line to the tab on the browser's own connection, for the domains that Chrome closes to extensions.

use std::sync::Arc;

use serde_json::{Value, json};
use tabclaw_direct::Connection;
use tabclaw_protocol::Fault;

use crate::json::text;
use crate::{Outcome, Study};

const ANSWER_SECONDS: u64 = 30;

/// Whatever it has switched on ends with it.
pub struct Line<'a> {
    study: &'a Study<'a>,
    pub connection: Arc<Connection>,
    pub session: String,
}

impl<'a> Line<'a> {
    /// The gate does not stand in this line. `targets` is the answer to a probe, which shows that it passed the tab.
    pub fn open(study: &'a Study<'a>, targets: &Value) -> Outcome<Self> {
        let (connection, mut attached) = (study.desk.connection()?, Err(Fault::cancelled()));
        let target = json!({ "targetId": targets["targetId"], "flatten": true });
        // A session that opened after a cancellation would never be closed.
        study.desk.tidy(&mut || {
            let answer = connection.send(None, "Target.attachToTarget", target.clone());
            attached = study.wait_for("Attaching to the tab", ANSWER_SECONDS, answer);
        });
        Ok(Self { study, session: text(&attached?["sessionId"]).into(), connection })
    }

    pub fn ask(&self, method: &str, params: Value) -> Outcome<Value> {
        self.study.wait_for(method, ANSWER_SECONDS, self.connection.send(Some(&self.session), method, params))
    }
}

impl Drop for Line<'_> {
    fn drop(&mut self) {
        drop(self.connection.send(None, "Target.detachFromTarget", json!({ "sessionId": self.session })));
    }
}
