//! Gathers the files of an upload, from the hub, from the call itself, or from an address; and fetches source maps.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use js_sys::{Promise, Reflect, Uint8Array};
use tabclaw_driver::Outcome;
use tabclaw_protocol::probe::{DOWNLOAD_MS, MOST_DOWNLOAD_BYTES};
use tabclaw_protocol::text::address;
use tabclaw_protocol::tools::{FileSource, FormData};
use tabclaw_protocol::{Blob, Fault, FaultKind};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{RequestCredentials, RequestInit, RequestRedirect, Response};

use crate::chrome;

const MOST_BYTES: usize = 40 << 20;
const TYPES: [(&str, &str); 10] = [
    ("png", "image/png"),
    ("jpg", "image/jpeg"),
    ("jpeg", "image/jpeg"),
    ("gif", "image/gif"),
    ("webp", "image/webp"),
    ("svg", "image/svg+xml"),
    ("pdf", "application/pdf"),
    ("txt", "text/plain"),
    ("csv", "text/csv"),
    ("mp4", "video/mp4"),
];

pub async fn gather(source: FileSource<'_>, read_by_hub: &[Blob]) -> Outcome<Vec<Blob>> {
    let mut files = read_by_hub.to_vec();
    files.extend(source.base64.map(|data| decoded(data, source.name)).transpose()?);
    if let Some(url) = source.url {
        files.push(fetched(url).await?);
    }
    match &mut files[..] {
        [] => return Err(Fault::bad_arguments("No file was given", "Pass filePath, fileUrl or base64Data")),
        [only] => {
            only.name = source.name.unwrap_or(&only.name).into();
            only.mime = source.mime.unwrap_or(&only.mime).into();
            only.path = only.path.take().filter(|_| source.mime.is_none());
        }
        _ => {}
    }
    Ok(files)
}

/// The files of a form, in order.
pub async fn gather_form(form: Option<&FormData>, read_by_hub: &[Blob]) -> Outcome<Vec<Blob>> {
    let (mut files, mut read) = (Vec::new(), read_by_hub.chunks(1));
    for part in form.iter().flat_map(|form| &form.files) {
        let own = part.file_path.as_ref().and_then(|_| read.next()).unwrap_or_default();
        files.extend(gather(part.source(), own).await?);
    }
    Ok(files)
}

fn too_large() -> Fault {
    Fault::new(
        FaultKind::TooLarge,
        format!("The file is larger than {} MB", MOST_BYTES >> 20),
        "Ask the person to upload it",
    )
}

fn decoded(data: &str, name: Option<&str>) -> Outcome<Blob> {
    let (told_type, data) = data
        .strip_prefix("data:")
        .and_then(|rest| rest.split_once(";base64,"))
        .map_or((None, data), |(mime, data)| (Some(mime), data));
    let bare: String = data.chars().filter(|letter| !letter.is_whitespace() && *letter != '=').collect();
    let bytes = STANDARD_NO_PAD.decode(bare).map_err(|error| {
        Fault::bad_arguments(format!("base64Data is not base64 ({error})"), "Encode the file again")
    })?;
    let name = name.unwrap_or("uploaded-file");
    let guessed =
        TYPES.iter().find(|(ending, _)| name.to_lowercase().ends_with(&format!(".{ending}"))).map(|(_, mime)| *mime);
    let mime = told_type.or(guessed).unwrap_or("application/octet-stream").into();
    (bytes.len() <= MOST_BYTES)
        .then(|| Blob { name: name.into(), mime, base64: STANDARD.encode(bytes), path: None })
        .ok_or_else(too_large)
}

/// Without the person's cookies, and without following redirects: the gate has seen only this address.
async fn fetched(url: &str) -> Outcome<Blob> {
    let failed = |why: &str| {
        Fault::new(
            FaultKind::Unreachable,
            format!("Could not fetch {}: {why}", address(url)),
            "Give the file's final address, or a filePath",
        )
    };
    let options = RequestInit::new();
    options.set_credentials(RequestCredentials::Omit);
    options.set_redirect(RequestRedirect::Error);
    let response = JsFuture::from(chrome::scope().fetch_with_str_and_init(url, &options)).await;
    let response: Response = response.map_err(|_| failed("it redirects, or does not answer"))?.unchecked_into();
    let header = |name: &str| response.headers().get(name).ok().flatten().unwrap_or_default();
    if !response.ok() {
        return Err(failed(&format!("the server answered {}", response.status())));
    }
    if header("content-length").parse().is_ok_and(|length: usize| length > MOST_BYTES) {
        return Err(too_large());
    }
    let body = JsFuture::from(response.array_buffer().map_err(|_| failed("it has no body"))?).await;
    let bytes = Uint8Array::new(&body.map_err(|_| failed("its body broke off"))?);
    if bytes.length() as usize > MOST_BYTES {
        return Err(too_large());
    }
    let name = url.split(['?', '#']).next().and_then(|path| path.rsplit('/').next()).filter(|name| !name.is_empty());
    let mime = header("content-type").split(';').next().unwrap_or_default().into();
    Ok(Blob { name: name.unwrap_or("uploaded-file").into(), mime, base64: STANDARD.encode(bytes.to_vec()), path: None })
}

/// A source map or a source file. No redirect is followed: the gate has seen only this address.
pub async fn text_at(url: String, with_cookies: bool) -> Outcome<String> {
    let failed = |why: String| Fault::new(FaultKind::Unreachable, why, "Check what the server gives at that address");
    let signal = chrome::invoke(&chrome::global("AbortSignal"), "timeout", &[DOWNLOAD_MS.into()])?;
    let broke_off = |_| match chrome::member(&signal, "aborted").is_truthy() {
        true => failed(format!("it did not arrive within {} s", DOWNLOAD_MS / 1000)),
        false => failed("the connection failed".into()),
    };
    let options: RequestInit = chrome::to_js(r#"{"cache":"no-cache","redirect":"manual"}"#).unchecked_into();
    options.set_credentials(if with_cookies { RequestCredentials::Include } else { RequestCredentials::Omit });
    let _ = Reflect::set(&options, &"signal".into(), &signal);
    let response = JsFuture::from(chrome::scope().fetch_with_str_and_init(&url, &options)).await;
    let response: Response = response.map_err(broke_off)?.unchecked_into();
    match response.status() {
        0 => return Err(failed("it redirects, and that is not followed".into())),
        204 | 205 => return Ok(String::new()),
        200..300 => {}
        status => return Err(failed(format!("the server answered {status}"))),
    }
    let (reader, mut bytes) = (chrome::invoke(&response, "body.getReader", &[])?, Vec::new());
    while bytes.len() <= MOST_DOWNLOAD_BYTES {
        let read = JsFuture::from(Promise::resolve(&chrome::invoke(&reader, "read", &[])?)).await.map_err(broke_off)?;
        match chrome::member(&read, "value").dyn_into::<Uint8Array>() {
            Ok(piece) => bytes.extend(piece.to_vec()),
            Err(_) => return Ok(String::from_utf8_lossy(&bytes).into()),
        }
    }
    chrome::invoke(&reader, "cancel", &[])?;
    Err(Fault::new(
        FaultKind::TooLarge,
        format!("it is larger than {} MB", MOST_DOWNLOAD_BYTES >> 20),
        "Split the bundle",
    ))
}
