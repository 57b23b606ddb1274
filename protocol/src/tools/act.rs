//! Arguments of the tools that send one kind of input to a page.

use crate::{Index, Spot};

choices! {
    pub enum Gesture { Click = "click", Hover = "hover", DoubleClick = "double_click", RightClick = "right_click", Drag = "drag" }
    pub enum Modifier { Alt = "Alt", Control = "Control", Meta = "Meta", Shift = "Shift" }
    pub enum CoordinateSpace { Viewport = "viewport", Screenshot = "screenshot" }
    pub enum SelectorType { Css = "css", Xpath = "xpath" }
    pub enum Direction { Down = "down", Up = "up", Left = "left", Right = "right" }
    pub enum OnFound { ScrollIntoView = "scroll_into_view", None = "none", Click = "click", Focus = "focus" }
    pub enum DialogAnswer { Dismiss = "dismiss", Accept = "accept" }
}

arguments! {
    pub struct DropTarget {
        /// The line to drop on.
        index: Option<Index> [everyday],
        /// The point to drop at.
        coordinate: Option<Spot>,
    }

    pub struct CaptureNetwork {
        /// Part of the address, or a pattern with `*`.
        url_pattern: String [required],
        /// Only this method.
        method: Option<String>,
        /// How long to wait for the response.
        timeout_ms: u32 [default(5000), within(0, 120_000)],
        /// Only these statuses.
        status_codes: Vec<u32>,
    }

    pub struct Interact {
        /// The line to act on.
        index: Option<Index> [everyday],
        /// {x,y} in the viewport, instead of an index. Values up to 1 are fractions of the viewport.
        coordinate: Option<Spot> [everyday],
        /// `screenshot` reads coordinates as pixels of the tab's last screenshot.
        coordinate_space: CoordinateSpace,
        /// Move a point that hits no control to one within 24 pixels.
        auto_snap: bool [default(true)],
        /// Click each of these points in turn.
        points: Vec<Spot>,
        /// The pause between `points`.
        interval_ms: u32 [default(35), within(5, 500)],
        /// What to do.
        action: Gesture [everyday],
        /// Points that a drag passes through.
        path: Vec<Spot>,
        /// Where a drag ends.
        end: Option<DropTarget> [everyday],
        /// How many moves a drag makes.
        steps: u32 [default(8), within(2, 200)],
        /// How long a drag holds the button before it moves.
        hold_ms: u32 [default(80), within(0, 3000)],
        /// Keys to hold down.
        modifiers: Vec<Modifier>,
        /// Approach the target along a curve, for pages that follow the pointer.
        humanize: bool,
        /// Report every changed line, not the first few.
        include_delta: bool [everyday],
        /// The longest wait for what the action caused.
        settle_timeout_ms: Option<u32> [within(200, 10_000)],
        /// Also wait for requests that the action did not cause.
        wait_for_network_quiescence: bool,
        /// The longest wait for those.
        quiescence_timeout_ms: u32 [default(2000), within(0, 30_000)],
        /// Return the response to a request that the action makes.
        capture_network: Option<CaptureNetwork>,
    }
    inert {
        "waitForSettle": "every action waits for what it caused.",
        "pierceOverlay": "a covered target is always refused, since a person could not press it.",
        "dnd": "the kind of drag is detected.",
    }

    pub struct Fill {
        /// The line of the field.
        index: Index [required],
        /// The text, an option's label, or true/false for a checkbox. Empty text clears the field.
        text: String [required, alias("value")],
        /// `false` adds to what is there.
        clear: bool [default(true)],
        /// Press Enter afterwards.
        press_enter: bool [everyday],
        /// Afterwards click the form's submit button, or press Enter if it has none.
        submit: bool,
        /// Report every changed line, not the first few.
        include_delta: bool,
        /// The longest wait for what the action caused.
        settle_timeout_ms: Option<u32> [within(200, 10_000)],
    }
    inert { "waitForSettle": "every action waits for what it caused.", }

    pub struct Keyboard {
        /// Enter, Ctrl+A, several such with spaces, or plain text. It is text unless every word names a key or chord.
        keys: String [required],
        /// Focus this line first.
        index: Option<Index> [everyday],
        /// Focus the element that matches this selector first.
        selector: Option<String>,
        /// The selector's language.
        selector_type: SelectorType,
        /// The pause between keys, in milliseconds.
        delay: u32 [within(0, 2000)],
        /// Report every changed line, not the first few.
        include_delta: bool,
    }
    inert { "frameId": "indices and selectors reach into every frame.", }

    pub struct Scroll {
        /// Which way.
        direction: Direction [everyday],
        /// page, half_page, end or pixels.
        amount: crate::Scalar [everyday, default("page")],
        /// Scroll this line's box, or the box around it. Otherwise the page, or its main scrolling area.
        index: Option<Index> [everyday, alias("ref")],
        /// The same, by CSS selector.
        selector: Option<String>,
        /// The same, by a point.
        coordinate: Option<Spot>,
        /// The longest wait for content that the scroll loads.
        settle_timeout_ms: Option<u32> [within(200, 10_000)],
    }
    inert {
        "smooth": "scrolling is instant, so that the reply shows where it ended.",
        "waitForSettle": "every action waits for what it caused.",
    }

    pub struct ScrollUntilFound {
        /// Text to find.
        query: Option<String> [everyday],
        /// The query is a regular expression.
        is_regex: bool,
        /// A CSS selector to find instead.
        selector: Option<String>,
        /// Only a line with this role.
        role: Option<String>,
        /// Which way.
        direction: Direction [everyday],
        /// Pixels in each step, at most the scrolling box's size so that no row is skipped.
        step_px: u32 [default(800), within(20, 20_000)],
        /// The most steps.
        max_steps: u32 [everyday, default(30), within(1, 1000)],
        /// A pause after each step, beyond the wait for what the step loads.
        scroll_delay_ms: u32 [within(0, 5000), alias("settleMs")],
        /// The scrolling box. Otherwise the page, or its main scrolling area.
        container_selector: Option<String> [everyday],
        /// What to do with the match.
        action_on_found: OnFound,
        /// How long to search.
        timeout_ms: u32 [default(15_000), within(1000, 60_000)],
    }

    pub struct DismissOverlay {
        /// The most overlays to close.
        max_overlays: u32 [default(5), within(1, 20)],
    }
    inert { "waitForSettle": "every action waits for what it caused.", }

    pub struct HandleDialog {
        /// The answer.
        action: DialogAnswer [required],
        /// Text for a prompt.
        prompt_text: Option<String> [everyday],
    }

    pub struct Undo {}

    pub struct Javascript {
        /// An expression, or the body of an async function.
        code: String [required, alias("script")],
        /// Run it in the frame with this origin, or with this text in its address. The frame is waited for, up to
        /// 8 s or `timeoutMs`, and its own site needs the script grant.
        frame: Option<String>,
        /// After this time the script is stopped.
        timeout_ms: u32 [default(15_000), within(100, 300_000)],
        /// Where the result is cut off.
        max_output_bytes: u32 [default(51_200), within(100, 20_000_000)],
    }
}

arguments! {
    pub struct Handoff {
        /// What the person should do, in their language.
        reason: String [required],
        /// The line that needs them. A captcha, code or password field is found without it.
        index: Option<Index> [everyday],
        /// How long to wait. The wait goes on while the person is at work.
        timeout_ms: u32 [default(180_000), within(1000, 1_800_000)],
    }

    pub struct Demonstrate {
        /// When the recording stops by itself.
        timeout_ms: u32 [everyday, default(1_800_000), within(1000, 3_600_000)],
    }
}
