//! Arguments of the tools that send and watch requests.

use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_json::{Map, Value, json};

use super::FileSource;
use crate::Scalar;
use crate::declare::{Shape, Shaped};

choices! {
    pub enum CaptureAction { Start = "start", Stop = "stop" }
    pub enum Trigger { InspectRecent = "inspect_recent", WaitNext = "wait_next" }
}

arguments! {
    pub struct NetworkRequest {
        /// The full address.
        url: String [required],
        /// The HTTP method.
        method: String [everyday, default("GET")],
        /// Header names and their values.
        headers: Map<String, Value> [everyday],
        /// The body, as text.
        body: Option<String> [everyday],
        /// A multipart body instead. A file has a `name`, one of `filePath`, `fileUrl` and `base64Data`, and may have
        /// a `filename` and a `contentType`. In the list form, a value that starts with `file:`, `url:` or `base64:`
        /// is a file.
        form_data: Option<FormData>,
        /// How long to wait for the whole response, in milliseconds.
        timeout: u32 [default(30_000), within(100, 300_000), alias("timeoutMs")],
        /// Send it from the open tab whose address starts with this; `*` is a wildcard.
        tab_url: Option<String>,
        /// `false` sends no cookies, which a server that is open to every origin requires.
        with_cookies: bool [default(true)],
    }

    pub struct NetworkCapture {
        /// `stop` returns the records.
        action: CaptureAction [required],
        /// Keep the text of responses, up to 1 MB each and 10 MB in all.
        need_response_body: bool [everyday],
        /// With `start`, load this address once the capture is on.
        url: Option<String> [everyday],
        /// Stop recording after this many milliseconds.
        max_capture_time: u32 [default(180_000), within(100, 3_600_000)],
        /// Stop recording after this many milliseconds without a request; 0 means never.
        inactivity_timeout: u32 [default(60_000), within(0, 3_600_000)],
        /// Record scripts, styles, pictures, fonts and media too.
        include_static: bool,
        /// With `start`, keep the authorisation headers of requests to the page's own origin. The person must grant that.
        reveal: bool,
    }

    pub struct InterceptApi {
        /// A part of the address; `*` is a wildcard.
        url_pattern: String [required],
        /// `inspect_recent` gives the newest response, waiting if there is none yet. `wait_next` waits for a new one.
        trigger_action: Trigger [everyday, default("inspect_recent")],
        /// How long to wait.
        timeout_ms: u32 [default(10_000), within(0, 300_000)],
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct FormFile {
    pub name: String,
    pub file_path: Option<String>,
    pub file_url: Option<String>,
    pub base64_data: Option<String>,
    pub filename: Option<String>,
    pub content_type: Option<String>,
}

impl FormFile {
    pub fn source(&self) -> FileSource<'_> {
        FileSource {
            paths: self.file_path.as_slice(),
            url: self.file_url.as_deref(),
            base64: self.base64_data.as_deref(),
            name: self.filename.as_deref(),
            mime: self.content_type.as_deref(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct FormData {
    /// A name may repeat.
    pub fields: Vec<(String, String)>,
    pub files: Vec<FormFile>,
}

impl FormData {
    fn from_value(value: &Value) -> Option<Self> {
        let mut form = Self::default();
        match value {
            Value::Array(parts) => parts.iter().try_for_each(|part| form.add_listed(part.as_array()?))?,
            Value::Object(given) if given.keys().all(|key| key == "fields" || key == "files") => {
                form.fields = fields_of(&value["fields"])?;
                form.files = Option::deserialize(&value["files"]).ok()?.unwrap_or_default();
            }
            Value::Object(_) => form.fields = fields_of(value)?,
            _ => return None,
        }
        let has_one_source =
            |file: &FormFile| [&file.file_path, &file.file_url, &file.base64_data].into_iter().flatten().count() == 1;
        form.files.iter().all(has_one_source).then_some(form)
    }

    fn add_listed(&mut self, part: &[Value]) -> Option<()> {
        let (name, text) = (part.first()?.as_str()?, Scalar::from_value(part.get(1)?)?.0);
        let (key, source) = match text.split_once(':') {
            Some(("file", path)) => ("filePath", path),
            Some(("url", url)) => ("fileUrl", url),
            Some(("base64", data)) => ("base64Data", data),
            _ => {
                self.fields.push((name.into(), text));
                return Some(());
            }
        };
        self.files.push(serde_json::from_value(json!({ "name": name, key: source, "filename": part.get(2) })).ok()?);
        Some(())
    }
}

fn fields_of(value: &Value) -> Option<Vec<(String, String)>> {
    match value {
        Value::Null => Some(Vec::new()),
        Value::Object(fields) => {
            fields.iter().map(|(name, value)| Some((name.clone(), Scalar::from_value(value)?.0))).collect()
        }
        pairs => Vec::deserialize(pairs).ok(),
    }
}

impl<'de> Deserialize<'de> for FormData {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Self::from_value(&Value::deserialize(input)?).ok_or_else(|| D::Error::custom("FormData"))
    }
}

impl Shaped for FormData {
    fn shape() -> Shape {
        Shape::Loose {
            json_type: "object",
            expects: "{fields, files} with one source for each file, or a list of [name, value, filename?]",
            accepts: |value| Self::from_value(value).is_some(),
        }
    }
}
