//! Arguments that choose where a call goes, and of the tools about tools.

use serde_json::{Map, Value};

use crate::TabId;

choices! {
    pub enum Category {
        Navigate = "navigate", Perceive = "perceive", Act = "act", Observe = "observe", Manage = "manage",
        Crawl = "crawl", Diagnose = "diagnose", Network = "network", Evidence = "evidence", Android = "android",
    }
}

arguments! {
    /// Arguments that every tool takes.
    pub struct Routing {
        /// The tab to work in. The session's own tab otherwise.
        tab_id: Option<TabId> [everyday],
        /// Names a session, which has its own current tab and tab group. The connection is the session otherwise.
        session_id: Option<String> [alias("sessionContext")],
        /// The serial of an Android device, if there are several. The session keeps to it.
        device: Option<String>,
    }
    inert { "windowId": "the tab decides the window, and the person's active tab is never picked unasked.", }

    pub struct ToolDocs {
        /// The tools of one category.
        category: Option<Category> [everyday],
        /// One tool's name. With neither argument, a line for each tool.
        tool: Option<String> [everyday],
    }
    inert { "activateForSession": "the list never changes, and every tool runs whether listed or not.", }

    pub struct Doctor {
        /// Also give the details of the checks that passed.
        verbose: bool [everyday],
    }

    pub struct Raw {
        /// The tool's name.
        tool: String [required],
        /// Its arguments.
        input: Map<String, Value> [everyday],
        /// For an evidence tool whose `input` names no profile.
        profile: Option<String>,
    }
}
