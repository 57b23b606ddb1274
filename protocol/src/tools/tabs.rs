//! Arguments of the tools that open, list, show and close tabs.

use crate::TabId;

choices! {
    pub enum HistoryStep { Back = "back", Forward = "forward" }
    pub enum GroupColor {
        Blue = "blue", Grey = "grey", Red = "red", Yellow = "yellow", Green = "green", Pink = "pink",
        Purple = "purple", Cyan = "cyan", Orange = "orange",
    }
}

arguments! {
    pub struct Navigate {
        /// The address, or `back` or `forward`. Without a scheme, https is assumed (http for a local address).
        url: Option<String> [everyday],
        /// A step through the tab's history.
        action: Option<HistoryStep>,
        /// Reload the page. `url` is then ignored.
        refresh: bool [everyday],
        /// Open another tab. Otherwise the session's tab is reused, unless it is one of the person's.
        new_tab: bool [everyday],
        /// Open the page in a new window, which does not take the focus.
        new_window: bool,
        /// The window for a new tab.
        window_id: Option<u32>,
        /// `false` brings the tab to the front.
        background: bool [default(true)],
        /// The width of a new window; giving it implies `newWindow`.
        width: Option<u32> [within(200, 8000)],
        /// The height of a new window; giving it implies `newWindow`.
        height: Option<u32> [within(200, 8000)],
        /// The title of the session's tab group. The client's name otherwise.
        group_title: Option<String>,
        /// The colour of the session's tab group.
        group_color: Option<GroupColor>,
        /// Put a new tab in the session's group.
        auto_group: bool [default(true)],
        /// Close cookie banners and pop-ups once the page has loaded.
        dismiss_overlays: bool,
        /// How long to wait for the page's server and its first content.
        timeout_ms: u32 [default(30_000), within(500, 120_000)],
    }

    pub struct ListTabs {}

    pub struct SwitchTab {
        /// The tab to work in from now on.
        tab_id: TabId [required],
        /// Leave the tab in the background. Otherwise it is shown to the person.
        background: bool [everyday],
    }

    pub struct CloseTabs {
        /// The tabs to close.
        tab_ids: Vec<TabId> [everyday],
        /// Close the session's tabs whose address starts with this, or matches it with `*` as a wildcard.
        url: Option<String>,
        /// Lets `url`, or a call that names nothing, close tabs that the person opened.
        confirm: bool,
        /// Close every tab that this session opened.
        all_managed_groups: bool,
    }
}
