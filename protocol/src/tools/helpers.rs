//! Arguments of the tools that answer one everyday question about a page.

use crate::Index;

choices! {
    pub enum MediaAction { Status = "status", Play = "play", Pause = "pause" }
}

arguments! {
    pub struct Media {
        /// What to do.
        action: MediaAction [everyday],
        /// A line of the player meant, where the page has several.
        index: Option<Index> [everyday],
    }

    pub struct ResultLinks {
        /// A CSS selector for the results, their links, or the list around them.
        selector: Option<String> [everyday],
        /// The most links to give.
        limit: u32 [everyday, default(20), within(1, 100)],
    }

    pub struct LoginWall {}

    pub struct ReadStructure {
        /// CSS selectors. Each element tells which of them it matches.
        selectors: Vec<String>,
        /// The `data-` attributes to give.
        attributes: Vec<String>,
        /// The keys of elements that are to count as clickable from now on, and so get a line and an index.
        single_out: Vec<String>,
    }
}
