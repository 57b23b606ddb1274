//! The tools for an Android device.

use serde_json::{Map, Value};

use crate::{Index, Scalar};

choices! {
    pub enum Way { Down = "down", Up = "up", Left = "left", Right = "right" }
    pub enum PointSpace { Screen = "screen", Screenshot = "screenshot" }
    pub enum ClipboardAction { Get = "get", Set = "set", Paste = "paste" }
    pub enum TransferAction { Pull = "pull", Push = "push" }
    pub enum SettingsPage {
        Main = "main", Wifi = "wifi", Bluetooth = "bluetooth", Display = "display", Sound = "sound",
        Battery = "battery", Location = "location", Apps = "apps", Date = "date", Accessibility = "accessibility",
        Developer = "developer",
    }
}

arguments! {
    pub struct ListDevices {}

    pub struct ReadScreen {
        /// Only the lines that hold this.
        query: Option<String> [everyday],
        /// Scroll down up to so many times, and gather all the text on the way.
        scrolls: u32 [everyday, within(0, 20)],
        /// Also put the text on the clipboard.
        copy: bool [everyday],
        /// Go on after this line of a reply that was cut.
        cursor: Option<Index>,
        /// The most lines. `MAX_ELEMENTS` otherwise, if that is set.
        max_elements: Option<u32>,
    }

    pub struct SurveyScreen {
        /// Each row says which of these its summary holds.
        words: Vec<String>,
    }

    pub struct Tap {
        /// The line.
        index: Option<Index> [everyday],
        /// Or its words; it scrolls down to find them.
        text: Option<String> [everyday, alias("query")],
        /// Or a point, as [x, y].
        point: Vec<u32> [everyday, alias("coordinates")],
        /// Whose pixels the point is in.
        space: PointSpace [everyday],
        /// Hold for a second.
        long: bool [everyday],
    }

    pub struct Type {
        /// The text, or true or false for a switch.
        text: Scalar [required],
        /// The field. The focused one otherwise.
        index: Option<Index> [everyday],
        /// False adds to what the field holds.
        clear: bool [everyday, default(true)],
    }

    pub struct Key {
        /// back, home, enter, recents, tab, delete and the like, or a key code.
        key: Scalar [required, alias("code")],
        /// A field to focus first.
        index: Option<Index>,
    }

    pub struct ScrollScreen {
        /// Where to look; down, the default, shows what is below.
        direction: Way [everyday],
        /// A list, or a line in it. The largest otherwise.
        index: Option<Index> [everyday],
        /// Go on until these words show, up to 30 times.
        until: Option<String> [everyday],
    }

    pub struct Swipe {
        /// The finger's way; up by default.
        direction: Option<Way> [everyday],
        /// The line to swipe across. The screen otherwise.
        index: Option<Index> [everyday],
        /// Or from point to point, as [x1, y1, x2, y2].
        path: Vec<u32> [everyday],
        /// Whose pixels the path is in.
        space: PointSpace,
        /// How long the finger takes.
        duration_ms: u32 [default(300), within(50, 10_000)],
    }

    pub struct Open {
        /// An app's package or name.
        app: Option<String> [everyday, alias("package")],
        /// An address or deep link.
        url: Option<String> [everyday, alias("uri")],
        /// A page of the settings.
        settings: Option<SettingsPage> [everyday, alias("setting")],
        /// One of the app's activities.
        activity: Option<String>,
        /// The intent's extras: strings, whole numbers and booleans.
        extras: Map<String, Value>,
    }

    pub struct ListApps {
        /// A name, or a sentence that may name some.
        query: Option<String> [everyday],
    }

    pub struct WaitForScreen {
        /// The words to wait for. Any new text otherwise.
        text: Option<String> [everyday],
        /// Wait for them to go.
        gone: bool [everyday],
        /// The longest wait.
        timeout_ms: u32 [everyday, default(15_000), within(0, 300_000)],
    }

    pub struct Picture {
        /// Save it in full size under this name, and give the path instead.
        filename: Option<String>,
    }

    pub struct SendMessage {}

    pub struct ComposeEmail {
        /// The address.
        to: String [required, alias("query")],
        /// The subject.
        subject: String [everyday],
        /// The body. The clipboard otherwise.
        text: Option<String> [everyday],
    }

    pub struct Clipboard {
        /// What to do.
        action: ClipboardAction [required],
        /// What to set.
        text: String [everyday],
        /// The field to paste into. The focused one otherwise.
        index: Option<Index> [everyday],
    }

    pub struct Notifications {
        /// One app's package. The person is asked if it is not allowed yet.
        app: Option<String> [everyday],
    }

    pub struct Transfer {
        /// Pull copies from the device, push to it.
        action: TransferAction [required],
        /// The file's path on the device.
        path: String [required, alias("dest")],
        /// The file to push, in a folder that uploads may come from.
        source: Option<String> [everyday],
    }

    pub struct Shell {
        /// A command line for the device's shell.
        command: String [required],
        /// The longest that it may run.
        timeout_ms: u32 [default(30_000), within(100, 300_000)],
    }

    pub struct WebView {
        /// The app. The one in front otherwise.
        app: Option<String> [everyday],
        /// Send the `chrome_` tools to the desktop's browser again.
        close: bool [everyday],
    }
}

tools! {
    /// A call that the hub runs through adb.
    pub enum DeviceCall {
        "android_devices" => ListDevices: Android, Read, None, 30 s,
            "List the Android devices that adb knows, with their state.", "It starts the adb server if none runs.";
        "android_read_screen" => ReadScreen: Android, Read, None, 240 s,
            "Read the screen, a line per element: [index] role \"name\" state. \
             Act on lines by index; an index stays valid until its element changes.",
            "Passwords are masked. A screen with no lines is answered with a picture.";
        "android_survey" => SurveyScreen: Android, Read, None, 60 s,
            "Read the screen as data, with its nesting, for a program.", "Only the JSON doors give the data.";
        "android_tap" => Tap: Android, Input, None, 240 s,
            "Tap a line, some words or a point. The reply lists what changed, so there is no need to read again.",
            "A stale, disabled or doubled target is refused, and nothing is pressed.";
        "android_type" => Type: Android, Input, None, 300 s,
            "Set a field, dropdown or switch, and check that it stuck. Empty text clears it.",
            "`{{secret:NAME}}` types a secret that the person has stored for the app.";
        "android_key" => Key: Android, Input, None, 90 s, "Press a key.", "";
        "android_scroll" => ScrollScreen: Android, Input, None, 300 s, "Scroll, and show what came into view.", "";
        "android_swipe" => Swipe: Android, Input, None, 90 s, "Swipe a finger across the screen or a line.", "";
        "android_open" => Open: Android, Navigate, None, 90 s,
            "Open an app, a link or a page of the settings, and read it.",
            "A link needs the grant of the app that takes it, and a web address that of its site too.";
        "android_apps" => ListApps: Android, Read, None, 60 s, "Name the app in front, and list the installed ones.", "";
        "android_wait" => WaitForScreen: Android, Read, None, 360 s, "Wait for text to appear or to go.", "";
        "android_screenshot" => Picture: Android, Read, None, 60 s,
            "Take a picture of the screen.", "Points in it can be tapped with `space: \"screenshot\"`.";
        "android_send_message" => SendMessage: Android, Input, None, 90 s,
            "Press the one Send or Post button, and show what follows.", "It never guesses by position.";
        "android_compose_email" => ComposeEmail: Android, Navigate, None, 90 s,
            "Open a new email with its fields filled in. It does not send.", "";
        "android_clipboard" => Clipboard: Android, Input, None, 300 s,
            "Get, set or paste the clipboard.",
            "Most devices keep their clipboard from adb. The session then has one of its own, and pasting types it.";
        "android_notifications" => Notifications: Android, Read, None, 60 s,
            "List the notifications of allowed apps, and count the others.", "";
        "android_file" => Transfer: Android, Input, None, 300 s,
            "Copy a file from or to the device.", "It needs a grant of its own. Up to 40 MB.";
        "android_shell" => Shell: Android, Script, None, 330 s,
            "Run a shell command on the device.", "It needs a grant of its own. Output past 1 MiB is refused.";
        "android_webview" => WebView: Android, Navigate, None, 60 s,
            "Send the chrome_ tools to an app's WebView, or to Chrome on the device.",
            "The app must have switched WebView debugging on.";
    }
}

/// The `android` list.
pub(crate) const LISTED: &[&str] = &[
    "android_devices",
    "android_read_screen",
    "android_tap",
    "android_type",
    "android_key",
    "android_scroll",
    "android_swipe",
    "android_open",
    "android_apps",
    "android_wait",
    "android_screenshot",
    "android_act_toward_goal",
    "android_send_message",
    "android_compose_email",
    "android_clipboard",
    "android_notifications",
    "android_file",
    "android_shell",
    "android_webview",
    "chrome_read_dom",
    "chrome_interact_index",
    "chrome_fill_index",
    "chrome_tool_docs",
    "browser_raw",
];
