//! What a call answers, in the form that every door can serve.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Fault;

/// Bytes on their way between hub and extension.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Blob {
    pub name: String,
    pub mime: String,
    pub base64: String,
    /// Where the bytes also lie on disk, if they do.
    pub path: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    /// What a model reads.
    pub text: String,
    /// The same facts as a JSON object, for the JSON doors. It may be null when the caller wants text only.
    pub data: Value,
    pub images: Vec<Blob>,
    /// The hub writes these to disk, and adds their paths to `text` and `data`.
    pub files: Vec<Blob>,
    /// Set when the call failed. `text` and `data` then say how far it got.
    pub fault: Option<Fault>,
}

impl Reply {
    pub fn new(text: impl Into<String>, data: Value) -> Self {
        Self { text: text.into(), data, ..Self::default() }
    }

    /// The body that the JSON doors return: the data, with `success`, the text, and any error and images.
    pub fn into_json(self) -> Value {
        let mut body = json!({ "success": self.fault.is_none() });
        if let Value::Object(fields) = self.data {
            fields.into_iter().for_each(|(name, value)| body[name] = value);
        }
        if let Some(fault) = self.fault {
            body["success"] = json!(false);
            body["error"] = json!({ "kind": fault.kind, "message": fault.to_string() });
        }
        if !self.images.is_empty() {
            let images = self.images.into_iter().map(|image| json!({ "mimeType": image.mime, "data": image.base64 }));
            body["images"] = images.collect();
        }
        body["reply"] = json!(self.text);
        body
    }
}

impl From<Fault> for Reply {
    fn from(fault: Fault) -> Self {
        Self { text: fault.to_string(), fault: Some(fault), ..Self::default() }
    }
}
