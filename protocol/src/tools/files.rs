//! Arguments of the tools that move files into and out of a page.

use crate::{Index, OneOrMany};

arguments! {
    pub struct Upload {
        /// The file input, or the button, label or drop zone that takes the file.
        index: Option<Index> [everyday, alias("clickTargetIndex")],
        /// A CSS selector instead. With neither, the page's only file input.
        selector: Option<String>,
        /// The file's path, or several.
        file_path: OneOrMany [everyday],
        /// An address to fetch the file from.
        file_url: Option<String>,
        /// The file's bytes; a `data:` prefix is allowed.
        base64_data: Option<String>,
        /// The name that the page sees.
        file_name: Option<String>,
        /// The type that the page sees. Guessed from the name otherwise.
        mime_type: Option<String>,
    }
    inert { "multiple": "pass several paths in `filePath`.", }

    pub struct InsertMedia {
        /// The editor. Otherwise the focused one, or the page's only one.
        index: Option<Index> [everyday],
        /// A CSS selector instead.
        selector: Option<String>,
        /// The file's path.
        file_path: OneOrMany [everyday],
        /// An address to fetch the file from.
        file_url: Option<String>,
        /// The file's bytes; a `data:` prefix is allowed.
        base64_data: Option<String>,
        /// The name that the page sees.
        file_name: Option<String>,
        /// The type that the page sees. Guessed from the name otherwise.
        mime_type: Option<String>,
    }

    pub struct HandleDownload {
        /// Only a download whose name or address contains this.
        filename_contains: Option<String> [everyday],
        /// How long to wait.
        timeout_ms: u32 [default(60_000), within(0, 300_000)],
        /// Wait until the file is whole.
        wait_for_complete: bool [default(true)],
    }
}

/// Where a call's files come from. The hub reads `paths`; the worker handles the other two.
#[derive(Clone, Copy, Debug)]
pub struct FileSource<'a> {
    pub paths: &'a [String],
    pub url: Option<&'a str>,
    pub base64: Option<&'a str>,
    pub name: Option<&'a str>,
    pub mime: Option<&'a str>,
}

macro_rules! file_source {
    ($($arguments:ty),*) => {$(
        impl $arguments {
            pub fn source(&self) -> FileSource<'_> {
                FileSource {
                    paths: &self.file_path.0,
                    url: self.file_url.as_deref(),
                    base64: self.base64_data.as_deref(),
                    name: self.file_name.as_deref(),
                    mime: self.mime_type.as_deref(),
                }
            }
        }
    )*};
}
file_source!(Upload, InsertMedia);
