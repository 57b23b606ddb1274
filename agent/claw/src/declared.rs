//! The tools' names and arguments.

use tabclaw_protocol::declare::Param;

#[derive(Clone, Copy)]
pub enum Tool {
    ListPages,
    NewPage,
    Navigate,
    Snapshot,
    Screenshot,
    Click,
    Hover,
    Drag,
    ClickText,
    Type,
    Fill,
    Scroll(&'static str),
    Evaluate,
    Links,
    Wait,
    Dismiss,
    PageText,
    LoginWall,
    Media(&'static str),
}

pub struct Declaration {
    pub name: &'static str,
    pub tool: Tool,
    pub about: &'static str,
    pub params: Vec<Param>,
}

pub fn page_id() -> Param {
    Param::new::<u32>("page_id", "1000 is the page that you work in")
}

pub fn declarations() -> Vec<Declaration> {
    use Tool::*;
    let (text, count, flag) = (Param::new::<String>, Param::new::<u32>, Param::new::<bool>);
    let pixel = |name| Param::new::<f64>(name, "CSS pixels in the viewport");
    let target = || text("target", "A ref such as e7, or a CSS selector");
    let url = || text("url", "The address").required();
    let script = || text("script", "A JavaScript expression").required();
    let tool = |name, tool, about, own: &[Param]| {
        let page = (!matches!(tool, ListPages | NewPage)).then(page_id);
        Declaration { name, tool, about, params: page.into_iter().chain(own.iter().cloned()).collect() }
    };
    let snapshot = [
        target(),
        count("depth", "The deepest nesting to show").default(12),
        flag("boxes", "Add each line's box"),
        count("cursor", "Read on from the cursor that a snapshot gave"),
    ];
    let mut drag = Vec::from(["from_x", "from_y", "to_x", "to_y"].map(|name| pixel(name).required()));
    drag.push(count("steps", "How many moves it makes").default(10));
    let click = [target(), pixel("x"), pixel("y"), flag("double_click", "Click twice")];
    let words = [text("text", "All that it says").required(), count("max_width", "The widest it may be").default(500)];
    let typed = [target().required(), text("text", "What to add").required(), flag("submit", "Then press Enter")];
    let filled = [target().required(), text("value", "What it is to hold").required()];
    let framed = [text("frame_url", "The frame's origin, or a part of its address").required(), script()];
    let waited = [text("selector", "CSS").required(), count("timeout", "In milliseconds").default(5000)];
    let listed = [text("selector", "CSS for the links, or for what holds them")];
    vec![
        tool("list_pages", ListPages, "List the pages that this session has open.", &[]),
        tool("new_page", NewPage, "Open an address, as page 1000.", &[url()]),
        tool("navigate_page", Navigate, "Go to an address.", &[url()]),
        tool("take_snapshot", Snapshot, "Read the page around the viewport, as lines with refs.", &snapshot),
        tool("take_screenshot", Screenshot, "Picture the viewport. Divide its pixels by devicePixelRatio.", &[]),
        tool("click", Click, "Click a target, or the point x, y.", &click),
        tool("hover", Hover, "Move the pointer to a target, or to the point x, y.", &click[..3]),
        tool("drag", Drag, "Drag from one point to another.", &drag),
        tool("dom_click", ClickText, "Click what has exactly this text.", &words),
        tool("type", Type, "Add text to a field.", &typed),
        tool("fill", Fill, "Replace what a field holds.", &filled),
        tool("scroll_down", Scroll("down"), "Scroll down by 60% of the viewport.", &[]),
        tool("scroll_up", Scroll("up"), "Scroll up by 60% of the viewport.", &[]),
        tool("evaluate_script", Evaluate, "Evaluate JavaScript in the page.", &[script()]),
        tool("evaluate_script_in_frame", Evaluate, "Evaluate JavaScript in a frame.", &framed),
        tool("search_and_extract_links", Links, "List up to 50 distinct result links.", &listed),
        tool("wait_for_element", Wait, "Wait until a visible element matches.", &waited),
        tool("dismiss_overlays", Dismiss, "Close banners and pop-ups. A real question is left open.", &[]),
        tool("get_page_text", PageText, "Give the page's text, headings and buttons.", &[]),
        tool("detect_login_wall", LoginWall, "Tell whether the page wants a sign-in first.", &[]),
        tool("media_status", Media("status"), "Tell whether the main video or audio is playing.", &[]),
        tool("media_play", Media("play"), "Play it, and check that its time advances.", &[]),
        tool("media_pause", Media("pause"), "Pause it, and check that its time stands.", &[]),
        tool("click_play_button", Media("play"), "Play it, by the player's own button if need be.", &[]),
    ]
}
