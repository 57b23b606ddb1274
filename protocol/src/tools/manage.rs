//! Arguments of the tools for the tab strip, the history and the bookmarks.

use super::GroupColor;
use crate::{Scalar, TabId};

arguments! {
    pub struct MoveTab {
        /// The position in the window, from 0; -1 is the end.
        index: i32 [required],
        /// Several tabs, which keep the order given. Otherwise `tabId`, or the session's tab.
        tab_ids: Vec<TabId>,
        /// The window to move to.
        window_id: Option<u32>,
    }

    pub struct AttachTab {}

    pub struct DetachTab {}

    pub struct CreateGroup {
        /// The tabs to group.
        tab_ids: Vec<TabId> [required],
        /// Join this group instead of making one.
        group_id: Option<u32>,
        /// The group's title.
        title: Option<String> [everyday],
        /// The group's colour.
        color: Option<GroupColor>,
        /// Fold the group up.
        collapsed: Option<bool>,
        /// The window for a new group. The first tab's otherwise.
        window_id: Option<u32>,
    }

    pub struct UpdateGroup {
        /// The group, from `chrome_tab_group_list`.
        group_id: u32 [required],
        /// Its new title.
        title: Option<String> [everyday],
        /// Its new colour.
        color: Option<GroupColor>,
        /// Fold it up, or open it.
        collapsed: Option<bool>,
    }

    pub struct ListGroups {
        /// Only the groups of this window.
        window_id: Option<u32>,
        /// Only groups whose title contains this, in any letter case.
        title: Option<String>,
    }

    pub struct Ungroup {
        /// The tabs to take out of their groups.
        tab_ids: Vec<TabId> [required],
    }

    pub struct CloseGroup {
        /// The group, from `chrome_tab_group_list`.
        group_id: u32 [required],
    }

    pub struct History {
        /// Words in the title or address.
        text: String [everyday],
        /// An ISO date or time, `now`, `today`, `yesterday`, or like `3 days ago`. 24 hours before the end otherwise.
        start_time: Option<String> [everyday],
        /// In the same forms. Now otherwise.
        end_time: Option<String>,
        /// The most pages to list.
        max_results: u32 [default(100), within(1, 1000)],
        /// Leave out pages that are open in a tab.
        exclude_current_tabs: bool,
    }

    pub struct SearchBookmarks {
        /// Words in the title or address. Without any, every bookmark.
        query: String [everyday],
        /// The most bookmarks to list.
        max_results: u32 [default(50), within(1, 1000)],
        /// Only inside this folder: a path like `Work/Docs`, or a folder's id.
        folder_path: Option<Scalar>,
    }

    pub struct AddBookmark {
        /// The address. That of the session's tab otherwise.
        url: Option<String> [everyday],
        /// The title. The tab's title, or the address, otherwise.
        title: Option<String> [everyday],
        /// The folder: a path like `Work/Docs`, or a folder's id. The bookmarks bar otherwise.
        parent_id: Option<Scalar>,
        /// Make the folders of the path that are missing.
        create_folder: bool,
    }

    pub struct DeleteBookmark {
        /// The bookmark's id, from `chrome_bookmark_search`.
        bookmark_id: Option<Scalar> [everyday],
        /// Delete the bookmarks with exactly this address.
        url: Option<String> [everyday],
        /// Only if the title contains this.
        title: Option<String>,
    }
}
