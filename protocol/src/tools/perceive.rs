//! Arguments of the tools that read a page.

use crate::{Area, Index, OneOrMany};

choices! {
    pub enum ReadFormat { Compact = "compact", Html = "html", Fast = "fast" }
    pub enum SearchType { InteractiveOnly = "interactive_only", AllDom = "all_dom", PageText = "page_text" }
    pub enum ImageFormat { Jpeg = "jpeg", Png = "png", Webp = "webp" }
    pub enum ConsoleMode { Snapshot = "snapshot", Buffer = "buffer" }
}

arguments! {
    pub struct ReadDom {
        /// Read only what matches this CSS selector. It is read whole, wherever it lies on the page.
        selector: Option<String> [everyday],
        /// The same as `selector`, and wins over it.
        scope: Option<String>,
        /// CSS selectors of parts to leave out.
        exclude: OneOrMany,
        /// While a modal dialog is open, show only that.
        isolate_modal: bool [default(true)],
        /// How many pixels around the viewport to cover.
        viewport_threshold: u32 [default(1000), within(0, 1_000_000)],
        /// Cover 150 pixels around the viewport.
        viewport_only: bool,
        /// Cover the viewport alone.
        active_viewport_only: bool,
        /// Go on reading from the cursor that a reply gave. It is the index of the last line seen; 0 is the page's top.
        cursor: Option<Index> [everyday],
        /// The most lines to return.
        limit: Option<u32> [within(1, 5000)],
        /// The most characters of a line's text. By default 120 for names and 400 for blocks of text.
        max_text_length: Option<u32> [within(10, 20_000)],
        /// Add each line's box and attributes.
        include_details: bool,
        /// `html` shows tags and attributes; `fast` is the same as the `fast` argument.
        format: ReadFormat,
        /// Read only the viewport, and skip the search for click listeners.
        fast: bool,
        /// Only what changed since the last read.
        delta_only: bool [everyday],
        /// Draw the indices on the page for a few seconds.
        highlight: bool,
        /// Close cookie banners and pop-ups first.
        dismiss_overlays: bool,
        /// Fold repeated items off screen into a count. By default only where the size budget needs it.
        virtualize_viewport: Option<bool>,
        /// Show a card that is one link with a few texts as one line.
        flatten_cards: bool [default(true)],
    }
    inert { "legacyVisibility": "visibility is always judged from layout and computed style.", }

    pub struct Grep {
        /// Text to find, in any letter case.
        query: String [required],
        /// The query is a regular expression. It has no look-around or back-references, so it cannot run away.
        is_regex: bool [everyday],
        /// Controls (and text, if no control matches), every line, or text alone with the words around each match.
        search_type: SearchType [everyday],
        /// The most matches to show.
        limit: u32 [default(20), within(1, 50)],
        /// If nothing matches, scroll on and look again, for lists that load as they scroll.
        auto_scroll: bool,
        /// The most steps of `autoScroll`.
        max_steps: u32 [default(10), within(1, 100)],
        /// Pixels in each step of `autoScroll`.
        step_px: u32 [default(800), within(20, 20_000)],
    }

    pub struct GetMarkdown {
        /// Keep the addresses of links and images.
        include_links: bool [default(true)],
        /// Only the main content.
        fit: bool [everyday],
        /// Which page of a long text, from 1.
        page: u32 [everyday, default(1), within(1, 1_000_000)],
        /// Only what matches this CSS selector.
        selector: Option<String>,
        /// CSS selectors of parts to leave out.
        exclude: OneOrMany,
        /// The size of a page.
        max_bytes: u32 [default(20_000), within(500, 20_000_000)],
    }

    pub struct InspectMedia {
        /// The line of the image, canvas or video.
        index: Option<Index> [everyday],
        /// A CSS selector instead of an index.
        selector: Option<String> [everyday],
        /// How much to enlarge it.
        zoom: f64 [default(2)],
    }

    pub struct DropdownOptions {
        /// The line of the select, combobox or listbox.
        index: Option<Index> [everyday],
        /// A CSS selector instead of an index.
        selector: Option<String> [everyday],
    }

    pub struct Console {
        /// Go to this address first.
        url: Option<String>,
        /// `false` brings the tab to the front when `url` is given.
        background: bool [default(true)],
        /// Include uncaught exceptions.
        include_exceptions: bool [default(true)],
        /// The most messages to return; the newest are kept.
        max_messages: u32 [everyday, default(100), within(1, 1000)],
        /// The same as `maxMessages`, and wins over it.
        limit: Option<u32> [within(1, 1000)],
        /// `snapshot` gives the present page's messages; `buffer` also those of the tab's earlier pages.
        mode: ConsoleMode,
        /// The same as `mode: "buffer"`.
        buffer: bool,
        /// Forget the messages so far before reading.
        clear: bool,
        /// Forget the messages after reading them.
        clear_after_read: bool,
        /// Only messages that match this regular expression. `/x/i` is accepted.
        pattern: Option<String> [everyday],
        /// Only errors and exceptions.
        only_errors: bool [everyday],
    }

    pub struct Screenshot {
        /// Crop to this line's element.
        index: Option<Index> [everyday, alias("targetIndex"), alias("assetIndex")],
        /// Crop to the element that matches this CSS selector.
        selector: Option<String>,
        /// Crop to this part of the viewport.
        region: Option<Area> [alias("crop")],
        /// Pixels to add around a crop.
        padding: u32 [within(0, 2000)],
        /// Widen an element's crop to at least 100 by 100 pixels.
        expand_search_area: bool [default(true)],
        /// The whole page.
        full_page: bool [everyday],
        /// Where a full page is cut off, in CSS pixels.
        max_height: u32 [default(50_000), within(100, 50_000)],
        /// Mark controls with their indices.
        som: bool [everyday, alias("highlight")],
        /// Draw a grid labelled with viewport coordinates.
        grid: bool [alias("enableGrid")],
        /// The widest the image may be.
        max_width: u32 [default(1280), within(50, 8000), alias("width")],
        /// The tallest the image may be. 2000 otherwise, which every model API accepts.
        height: Option<u32> [within(50, 8000)],
        /// Keep the screen's full resolution, up to 8000 pixels a side.
        high_clarity: bool,
        /// `jpeg` unless the image is saved, then `png`.
        format: Option<ImageFormat>,
        /// For `jpeg` and `webp`.
        quality: u32 [default(80), within(1, 100)],
        /// Write the image to a file at full resolution and return its path instead.
        save_png: bool [alias("saveToDisk")],
        /// The start of the saved file's name.
        name: Option<String>,
        /// Also put the image in the JSON doors' `base64Data` field.
        store_base64: bool,
    }
    inert { "background": "a screenshot never needs the tab in front.", }

    pub struct WaitFor {
        /// Wait for this visible text.
        text: Option<String> [everyday],
        /// Wait for a visible element that matches this CSS selector.
        selector: Option<String> [everyday],
        /// Wait for this line's element; useful with `gone`.
        index: Option<Index>,
        /// Wait for an address that contains this, or matches it with `*` as a wildcard.
        url: Option<String> [everyday],
        /// Wait for it to go away instead.
        gone: bool [everyday],
        /// How long to wait.
        timeout_ms: u32 [everyday, default(10_000), within(0, 300_000)],
    }
}

arguments! {
    pub struct SurveyPage {
        /// Each tab, menu and folded section then tells which of these words it hides.
        words: Vec<String>,
    }
}
