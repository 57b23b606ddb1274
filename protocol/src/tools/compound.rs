//! Arguments of the tools that do several things in one call.

use super::{CaptureNetwork, CoordinateSpace, Direction, ImageFormat, Modifier};
use crate::{Area, Index, Scalar, Spot};

choices! {
    pub enum StepKind {
        Click = "click", DoubleClick = "double_click", RightClick = "right_click", Fill = "fill", Hover = "hover",
        Scroll = "scroll", PressKey = "press_key", Wait = "wait", Key = "key", FillForm = "fill_form",
        Assert = "assert", Extract = "extract",
    }
    pub enum Condition {
        Contains = "contains", NotContains = "not_contains", Equals = "equals", Matches = "matches",
        Visible = "visible", NotVisible = "not_visible", Enabled = "enabled", Disabled = "disabled",
        Valid = "valid", Invalid = "invalid", Checked = "checked", Unchecked = "unchecked",
    }
    pub enum Property { Text = "text", Value = "value", Attribute = "attribute" }
    pub enum AnswerKind { Text = "text", Choice = "choice", Enter = "enter" }
    pub enum ComputerAction {
        Screenshot = "screenshot", LeftClick = "left_click", RightClick = "right_click", DoubleClick = "double_click",
        TripleClick = "triple_click", LeftClickDrag = "left_click_drag", Scroll = "scroll", ScrollTo = "scroll_to",
        Type = "type", Key = "key", Fill = "fill", FillForm = "fill_form", Hover = "hover", Wait = "wait",
        ResizePage = "resize_page", Zoom = "zoom",
    }
}

arguments! {
    pub struct FieldValue {
        /// The line of the field.
        index: Option<Index> [everyday, alias("ref")],
        /// A CSS or XPath selector instead.
        selector: Option<String>,
        /// What to put in it.
        value: Scalar [required, alias("text")],
        /// `false` adds to what is there.
        clear: bool [default(true)],
    }

    pub struct Step {
        /// What to do.
        r#type: StepKind [required],
        /// The line to act on.
        index: Option<Index> [everyday, alias("ref")],
        /// CSS or XPath, for what has no index yet. An action needs it to match one visible element.
        selector: Option<String> [everyday],
        /// For fill. For wait, text to wait for.
        text: Option<Scalar> [everyday, alias("value")],
        /// For fill: `false` adds to what is there.
        clear: bool [default(true)],
        /// For fill: press Enter afterwards.
        press_enter: bool,
        /// For fill: submit the form afterwards.
        submit: bool,
        /// For fill_form.
        fields: Vec<FieldValue>,
        /// For press_key.
        key: Option<String> [everyday],
        /// A point in the viewport instead of an index.
        coordinate: Option<Spot>,
        /// With `y`, the same as `coordinate`.
        x: Option<f64>,
        /// With `x`, the same as `coordinate`.
        y: Option<f64>,
        /// Keys to hold during a click.
        modifiers: Vec<Modifier>,
        /// Wait until this time first, in milliseconds since 1970. At most a minute ahead.
        at: Option<f64>,
        /// For scroll.
        direction: Direction,
        /// For scroll: pixels. A page otherwise.
        amount: Option<u32>,
        /// For wait: how long to pause, or to wait for `text` or `selector`.
        duration_ms: Option<u32> [within(0, 60_000)],
        /// For assert. With `matches` it is a regular expression; otherwise letter case is ignored.
        expected_text: Option<String> [everyday],
        /// For assert.
        condition: Condition,
        /// How long an assert may take to come true.
        timeout_ms: u32 [default(300), within(0, 60_000)],
        /// Whether a failed assert ends the batch.
        abort_on_failure: bool [default(true)],
        /// What to extract.
        property: Property,
        /// The attribute to extract.
        attribute_name: Option<String>,
        /// The name of the extracted value.
        variable_name: Option<String>,
        /// For a fill that names no field: use the page's rich editor rather than the focused field.
        prefer_composer: bool,
        /// The longest wait for what this step caused.
        settle_timeout_ms: Option<u32> [within(200, 10_000)],
        /// Also wait for requests that the step did not cause.
        wait_for_network_quiescence: bool,
        /// The longest wait for those.
        quiescence_timeout_ms: u32 [default(2000), within(0, 30_000)],
        /// Return the response to a request that the step makes.
        capture_network: Option<CaptureNetwork>,
    }
    inert {
        "waitForSettle": "every step waits for what it caused.",
        "pierceOverlay": "a covered target is always refused.",
    }

    pub struct Batch {
        /// The steps, in order.
        actions: Vec<Step> [required],
        /// Report every changed line, not the first few.
        include_delta: bool,
        /// The longest wait for what each step caused.
        settle_timeout_ms: Option<u32> [within(200, 10_000)],
        /// At the end, also wait for requests that the steps did not cause.
        wait_for_network_quiescence: bool,
        /// The longest wait for those.
        quiescence_timeout_ms: u32 [default(2000), within(0, 30_000)],
        /// Return the response to a request that any step makes.
        capture_network: Option<CaptureNetwork>,
    }
    inert { "waitForSettle": "every step waits for what it caused.", }

    pub struct FormAnswer {
        /// Words from the field's label, placeholder, name or question.
        query: String [required],
        /// The text, or the label of the option to choose.
        value: Scalar [required],
        /// `choice` picks an option; `enter` presses Enter after the text.
        r#type: AnswerKind,
    }

    pub struct FormPipeline {
        /// The answers, in any order.
        fields: Vec<FormAnswer> [required],
        /// The most actions to take.
        max_steps: u32 [default(20), within(1, 200)],
        /// Press Next or Continue while answers are left over.
        auto_advance: bool [default(true)],
        /// Also submit the form after the last answer.
        submit: bool [everyday],
    }

    pub struct HeldKeys {
        /// Alt.
        alt_key: bool,
        /// Control.
        ctrl_key: bool,
        /// Meta.
        meta_key: bool,
        /// Shift.
        shift_key: bool,
    }

    pub struct Computer {
        /// What to do.
        action: ComputerAction [required],
        /// A line's index. It wins over coordinates.
        r#ref: Option<Index> [everyday],
        /// The point to act at, or where a drag ends.
        coordinates: Option<Spot> [everyday, alias("coordinate")],
        /// `screenshot` reads coordinates as pixels of the tab's last screenshot.
        coordinate_space: CoordinateSpace,
        /// Move a point that hits no control to one within 24 pixels.
        auto_snap: bool [default(true)],
        /// Where a drag starts.
        start_coordinates: Option<Spot>,
        /// The line where a drag starts.
        start_ref: Option<Index>,
        /// How long the button is held.
        dwell_ms: u32 [within(0, 2000)],
        /// For scroll.
        scroll_direction: Direction,
        /// For scroll: wheel ticks of 100 pixels.
        scroll_amount: u32 [default(3), within(1, 10)],
        /// Text to type or wait for, or chords for key. Chords are separated by spaces.
        text: Option<String> [everyday],
        /// How often to press the keys.
        repeat: u32 [default(1), within(1, 100)],
        /// Keys to hold during a click.
        modifiers: HeldKeys,
        /// For zoom: the part of the viewport.
        region: Option<Area> [alias("crop")],
        /// Draw a coordinate grid. Every style name (`ruler`, `crosshair`, `classic`, `1000`) gives the same grid.
        grid: Option<Scalar>,
        /// Keep the screen's full resolution.
        high_clarity: bool,
        /// The image's format.
        format: Option<ImageFormat>,
        /// For `jpeg` and `webp`.
        quality: u32 [default(80), within(1, 100)],
        /// A CSS selector instead of `ref`.
        selector: Option<String>,
        /// For fill.
        value: Option<Scalar>,
        /// For fill_form.
        elements: Vec<FieldValue>,
        /// For resize_page.
        width: Option<u32> [within(200, 8000)],
        /// For resize_page.
        height: Option<u32> [within(200, 8000)],
        /// For wait: `false` waits until the text is gone.
        appear: bool [default(true)],
        /// For wait: how long to wait for the text, in milliseconds.
        timeout: u32 [default(10_000), within(0, 120_000)],
        /// For wait without text: seconds to pause, at most 30.
        duration: Option<f64>,
    }
    inert {
        "groupTitle": "this tool opens no tab; see chrome_navigate.",
        "groupColor": "this tool opens no tab.",
        "autoGroup": "this tool opens no tab.",
        "background": "input never needs the tab in front.",
    }
}

arguments! {
    pub struct Goal {
        /// What to do here, in a sentence or a few.
        goal: String [required],
        /// What to type, if the goal does not say.
        text_hint: Option<String> [everyday],
        /// Words like "submit" or "send" that it may press; it stops before them otherwise.
        allow: Vec<String> [everyday],
        /// The most steps; past 60 it counts as 60.
        max_steps: u32 [default(10)],
        /// The longest that it may take, the person's time aside; past 300,000 it counts as that.
        timeout_ms: u32 [default(90_000)],
        /// A step that it is less sure of is handed back. From 0 to 1.
        confidence_threshold: f64 [default(0.55)],
        /// It pauses before acting on a line that holds one of these.
        pause_before_keywords: Vec<String>,
    }
}

pub type DeviceGoal = Goal;
