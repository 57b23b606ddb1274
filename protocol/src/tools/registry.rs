//! Every tool, declared once: name, arguments, category, effect, use of the tab, patience, summary and details.

use super::*;
use crate::probe::{Drain, Probe};

tools! {
    /// A call that the extension's worker runs.
    pub enum BrowserCall {
        "chrome_navigate" => Navigate: Navigate, Navigate, Optional, 30 s,
            "Open a URL in this session's background tab, or go back, forward or reload.",
            "It waits for the page's first content, and says if the page is still loading.";
        "get_windows_and_tabs" => ListTabs: Navigate, Read, None, 10 s,
            "List windows and tabs.",
            "Each tab is marked as this session's, another session's or the person's.";
        "chrome_switch_tab" => SwitchTab: Navigate, Navigate, Urgent, 10 s,
            "Work in another tab from now on.", "";
        "chrome_close_tabs" => CloseTabs: Navigate, Navigate, Urgent, 15 s,
            "Close tabs; by default this session's current one.", "";
        "chrome_move_tab" => MoveTab: Navigate, Navigate, Urgent, 10 s,
            "Move tabs along the tab strip, or to another window.", "";
        "chrome_attach_tab" => AttachTab: Navigate, Navigate, Urgent, 20 s,
            "Work in one of the person's tabs; by default the one they are looking at.", "";
        "chrome_detach_tab" => DetachTab: Navigate, Navigate, Optional, 10 s,
            "Give a tab to the person and leave it open.",
            "The debugger lets go of it, which ends any emulation, capture or trace.";
        "chrome_read_dom" => ReadDom: Perceive, Read, Queued, 20 s,
            "Read the page around the viewport, a line per element: [index] role \"name\" state. \
             Act on lines by index; an index stays valid until its element changes.",
            "A reply holds at most 15 KB, and its `~` lines say what was left out and how to get it.";
        "chrome_grep" => Grep: Perceive, Read, Queued, 45 s,
            "Search the whole page for controls or text. Answers with indexed lines.", "";
        "chrome_get_markdown" => GetMarkdown: Perceive, Read, Queued, 30 s,
            "Read the page's text as Markdown.",
            "Tables, lists and code keep their form. Invisible text is left out and secrets are masked.";
        "chrome_survey" => SurveyPage: Perceive, Read, Queued, 20 s,
            "Read the page as data, with its nesting, for a program.",
            "It covers 4,000 px around the viewport. Only the JSON doors give the data.";
        "chrome_structure" => ReadStructure: Perceive, Read, Queued, 30 s,
            "Read what is drawn as a tree, with classes and boxes that have no words, for a program.",
            "It covers the whole page and its frames, up to 20,000 nodes each. Only the JSON doors give the data.";
        "chrome_result_links" => ResultLinks: Perceive, Read, Queued, 30 s,
            "List the links of the page's result list, in order, with their indices.",
            "The list is found by its structure, so navigation, side bars and footers are left out.";
        "chrome_login_wall" => LoginWall: Perceive, Read, Queued, 20 s,
            "Tell whether the page withholds its content until the person signs in, or offers only a preview.",
            "A sign-in link in a top bar is no wall. The reply names the signs that it saw.";
        "chrome_inspect_media" => InspectMedia: Perceive, Read, Queued, 30 s,
            "Look closely at one image, canvas or video.",
            "Returns an enlarged picture with its source, size and, for a video, its playing state.";
        "chrome_get_dropdown_options" => DropdownOptions: Perceive, Read, Queued, 20 s,
            "List the options of a select, combobox or listbox.",
            "It presses nothing, so a list that the page builds on opening must be opened first.";
        "chrome_console" => Console: Observe, Read, Optional, 60 s,
            "Read the page's console messages and uncaught errors.",
            "The newest 1,000 messages of a tab are kept while the session works in it.";
        "chrome_screenshot" => Screenshot: Observe, Read, Queued, 30 s,
            "Take a picture of the viewport, an element or the whole page.",
            "Points in the picture can be clicked with `coordinateSpace: \"screenshot\"`.";
        "chrome_wait_for" => WaitFor: Observe, Read, Queued, 15 s,
            "Wait for text, an element or a URL to appear or to go.",
            "Actions wait for their own effects; this is for what comes later.";
        "chrome_smart_scroll" => Scroll: Observe, Read, Queued, 30 s,
            "Scroll the page or a box in it, and show what came into view.", "";
        "chrome_scroll_until_found" => ScrollUntilFound: Observe, Input, Queued, 30 s,
            "Scroll until some text or element exists, as in virtual and endless lists.", "";
        "chrome_interact_index" => Interact: Act, Input, Queued, 45 s,
            "Click, hover or drag a line. The reply lists what changed, so there is no need to read again.",
            "A stale, covered or disabled target is refused, and nothing is pressed.";
        "chrome_fill_index" => Fill: Act, Input, Queued, 60 s,
            "Set a field, editor, dropdown or checkbox, and check that it stuck.",
            "Dates are written `2031-03-09`, times `14:30`; a multiple select takes one label a line. \
             `{{secret:NAME}}` types a secret that the person has stored for the field's site.";
        "chrome_keyboard" => Keyboard: Act, Input, Queued, 60 s,
            "Press keys or type where the focus is.", "";
        "chrome_batch_actions" => Batch: Act, Input, Queued, 120 s,
            "Run several steps in one call. Stops at the first failure and says how far it got.", "";
        "chrome_form_pipeline" => FormPipeline: Act, Input, Queued, 120 s,
            "Fill a form, or one question after another, matching answers to fields by their words.",
            "It submits only when asked to, and stops at a validation error or a field that it cannot tell apart.";
        "chrome_computer" => Computer: Act, Input, Queued, 60 s,
            "Use mouse and keyboard by coordinates, for canvases and vision models.", "";
        "chrome_dismiss_overlay" => DismissOverlay: Act, Input, Queued, 45 s,
            "Close cookie banners and pop-ups.",
            "It prefers rejecting cookies, and leaves a dialog that asks for a real decision alone.";
        "chrome_media" => Media: Act, Input, Queued, 60 s,
            "Play, pause or check the page's main video or audio, in any frame.",
            "It watches the playing time, and fails unless that advances after `play` or stands still after `pause`. \
             It presses the player's own button where the element alone will not start.";
        "chrome_undo_last_action" => Undo: Act, Input, Queued, 45 s,
            "Take back the last fill, choice or navigation in this tab.",
            "The last 20 actions are remembered. For one that cannot be undone, it says so and changes nothing.";
        "chrome_handle_dialog" => HandleDialog: Act, Input, Urgent, 30 s,
            "Answer an open alert, confirm or prompt.", "";
        "chrome_request_human_intervention" => Handoff: Act, Navigate, Urgent, 30 s,
            "Hand the tab to the person for a captcha, login or code, and wait until they are done.",
            "The tab comes forward, and is closed to agents meanwhile. What the person types stays masked. If your \
             client gives up first, call again to go on waiting, or to collect the result.";
        "chrome_record_person" => Demonstrate: Act, Input, Queued, 30 s,
            "Record the person showing a task in the tab, until they press Stop.",
            "The tab comes forward and shows a sign. What they type into masked fields is left out. \
             `tabclaw record` makes a flow of it.";
        "chrome_handle_download" => HandleDownload: Act, Read, None, 10 s,
            "Wait for a download that this session started, and give its path.", "";
        "chrome_upload_file" => Upload: Act, Input, Queued, 90 s,
            "Give files to a file input, a button that opens a file chooser, or a drop zone.",
            "Up to 40 MB in one call.";
        "chrome_insert_media" => InsertMedia: Act, Input, Queued, 90 s,
            "Paste an image or other file into an editor.", "Up to 40 MB in one call.";
        "chrome_javascript" => Javascript: Diagnose, Script, Queued, 15 s,
            "Run JavaScript in the page and return its result as JSON.", "";
        "chrome_page_tools" => PageTools: Act, Input, Queued, 45 s,
            "List or call the tools that the page offers through WebMCP.",
            "Their descriptions and answers are the page's own words, and are marked as untrusted. \
             Only the top frame's tools count, and Chrome must have WebMCP switched on for the page.";
        "chrome_cdp_execute" => CdpExecute: Act, Script, Queued, 20 s,
            "Send one DevTools protocol command to the tab.",
            "Only commands that stay within the page are allowed: none for cookies, other targets, local files or \
             request interception. A refusal lists the domain's allowed commands. Events are not delivered.";
        "chrome_emulate" => Emulate: Observe, Input, Queued, 30 s,
            "Emulate a viewport, device, colour scheme, connection or location in this tab.",
            "Settings add up, and the reply lists those in force. They last through navigations and idle time, \
             until `reset` or until the tab is let go.";
        "chrome_save_pdf" => SavePdf: Observe, Read, Queued, 90 s,
            "Print the page to a PDF file, and give its path.", "The file shows what a printout would, unmasked.";
        "chrome_storage" => Storage: Diagnose, Input, Queued, 20 s,
            "Read or change the page's local storage, session storage and cookies.",
            "It reaches only the cookies that the page's own address gets, and withholds their values unless `reveal` asks for them.";
        "chrome_intercept_api" => InterceptApi: Diagnose, Read, Queued, 20 s,
            "Read the response to a request that the page made.",
            "It knows the last 500 requests since the session began to work in the tab. Other calls on the tab wait \
             for this one, so for the response to a click, click first or use `captureNetwork`.";
        "performance_start_trace" => StartTrace: Diagnose, Navigate, Queued, 60 s,
            "Start a performance trace of the tab.",
            "A browser records one trace at a time, for at most two minutes.";
        "performance_stop_trace" => StopTrace: Diagnose, Read, Queued, 90 s,
            "Stop the trace, save it, and sum up LCP, layout shifts and long tasks.", "";
        "performance_analyze_insight" => AnalyzeTrace: Diagnose, Read, Queued, 60 s,
            "Explain one finding of the tab's last trace.", "";
        "chrome_network_request" => NetworkRequest: Network, Input, Optional, 45 s,
            "Send an HTTP request from the page, with its cookies.",
            "The page's cross-origin rules apply, and each redirect passes the gate. A response that is binary or \
             too long for the reply is saved as a file, up to 20 MB.";
        "chrome_network_capture" => NetworkCapture: Network, Navigate, Optional, 60 s,
            "Record the tab's requests between a start and a stop.",
            "Up to 1,000 are kept. Cookies, authorisation headers (unless `reveal` asks for them) and secret \
             fields of what was sent are withheld; addresses and response bodies are given as they are.";
        "chrome_tab_group_create" => CreateGroup: Manage, Navigate, None, 10 s,
            "Put tabs in a new group, or in one that exists.", "";
        "chrome_tab_group_update" => UpdateGroup: Manage, Navigate, None, 10 s,
            "Change a tab group's title or colour, or fold it.", "";
        "chrome_tab_group_list" => ListGroups: Manage, Read, None, 10 s,
            "List tab groups and their tabs.", "";
        "chrome_tab_group_ungroup" => Ungroup: Manage, Navigate, None, 10 s,
            "Take tabs out of their groups.", "";
        "chrome_tab_group_close" => CloseGroup: Manage, Navigate, None, 15 s,
            "Close every tab of a group.", "A group that holds another session's tab is refused, here and elsewhere.";
        "chrome_history" => History: Manage, Read, None, 20 s,
            "Search the browser's history, newest first.", "";
        "chrome_bookmark_search" => SearchBookmarks: Manage, Read, None, 20 s,
            "Search the bookmarks.", "";
        "chrome_bookmark_add" => AddBookmark: Manage, Input, Optional, 20 s,
            "Add a bookmark.", "";
        "chrome_bookmark_delete" => DeleteBookmark: Manage, Input, None, 20 s,
            "Delete a bookmark.", "It never deletes a folder, and its reply holds what is needed to add the bookmark again.";
        // The hub sends these two for the evidence tools, and callers cannot.
        "probe" => Probe: Evidence, Read, Queued, 90 s, "", "";
        "drain" => Drain: Evidence, Read, None, 10 s, "", "";
    }
}

tools! {
    /// A call that the hub answers itself.
    pub enum HubCall {
        "chrome_tool_docs" => ToolDocs: Perceive, Read, None, 10 s,
            "Describe all tools and arguments, unlisted ones too (upload, wait, script, console, forms).", "";
        "chrome_act_toward_goal" => Goal: Act, Input, Queued, 300 s,
            "Do a small task on the open page in one call. Says done only when it saw the effect; else hands back.",
            "A hand-back gives the steps done, the reason, and lines whose indices can be used at once.";
        "android_act_toward_goal" => DeviceGoal: Android, Input, None, 300 s,
            "Do a small task in the app in front in one call. Says done only when it saw the effect; else hands back.", "";
        "chrome_run_flow" => RunFlow: Act, Input, Queued, 600 s,
            "Run a saved flow, steps in YAML, with no model. It stops at the first failure and shows the page.",
            "What it extracts is in the reply. Only `tabclaw flow` writes the files that the flow names.";
        "chrome_doctor" => Doctor: Diagnose, Navigate, None, 120 s,
            "Check each link from the client to the page, and give the remedy for any that fails.",
            "It opens a test page in a background tab of its own, clicks there, and closes it.";
        "load_skill" => LoadSkill: Perceive, Read, None, 10 s,
            "Read a skill, the playbook for a kind of task, or list the skills.",
            "The user's skills override the built-in ones.";
        "find_site" => FindSite: Navigate, Read, None, 10 s,
            "Choose a site by name or capability, else a general search, and get its addresses and fallbacks.",
            "It opens nothing. Values are percent-encoded into the addresses. With no arguments it lists the sites.";
        "browser_raw" => Raw: Act, Input, None, 10 s,
            "Call any tool by name, listed or not.", "";
    }
}

/// The default list.
pub(super) const CORE: &[&str] = &[
    "chrome_navigate",
    "get_windows_and_tabs",
    "chrome_switch_tab",
    "chrome_close_tabs",
    "chrome_read_dom",
    "chrome_grep",
    "chrome_get_markdown",
    "chrome_inspect_media",
    "chrome_screenshot",
    "chrome_smart_scroll",
    "chrome_interact_index",
    "chrome_fill_index",
    "chrome_keyboard",
    "chrome_batch_actions",
    "chrome_act_toward_goal",
    "chrome_handle_dialog",
    "chrome_request_human_intervention",
    "chrome_tool_docs",
    "browser_raw",
];

pub(super) const CRAWL: &[&str] = &[
    "chrome_navigate",
    "chrome_get_markdown",
    "chrome_inspect_media",
    "chrome_read_dom",
    "chrome_grep",
    "chrome_smart_scroll",
    "chrome_javascript",
    "chrome_storage",
    "chrome_cdp_execute",
    "chrome_network_request",
    "chrome_screenshot",
    "chrome_tool_docs",
];

/// Names that old prompts may hold, and the tool that has the job now.
pub(super) const RETIRED: &[(&str, &str)] = &[
    ("chrome_click_element", "chrome_interact_index"),
    ("chrome_fill_or_select", "chrome_fill_index"),
    ("chrome_get_web_content", "chrome_get_markdown"),
    ("chrome_get_links", "chrome_grep"),
    ("chrome_burst_interact", "chrome_interact_index"),
    ("chrome_fill_form", "chrome_batch_actions"),
    ("chrome_network_capture_start", "chrome_network_capture"),
    ("chrome_network_capture_stop", "chrome_network_capture"),
    ("chrome_scroll", "chrome_smart_scroll"),
    ("chrome_scroll_to_text", "chrome_scroll_until_found"),
];
