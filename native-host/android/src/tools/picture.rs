//! `android_screenshot`.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;
use tabclaw_protocol::android::Picture;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Blob, Fault, FaultKind, Reply};

use super::Outcome;
use crate::Phone;
use crate::adb::Command;

const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";
/// Models shrink a larger picture themselves, and its points are then off.
const LONGEST_SIDE: usize = 1400;
const MOST_PIXELS: usize = 40_000_000;
const QUALITY: u8 = 80;

struct Shrunk {
    jpeg: Vec<u8>,
    size: [usize; 2],
    scale: usize,
    is_black: bool,
}

fn shrink(bytes: &[u8]) -> Result<Shrunk, Box<dyn std::error::Error + Send + Sync>> {
    let mut decoder = png::Decoder::new(std::io::Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let [width, height] = [reader.info().width, reader.info().height].map(|side| side as usize);
    if width.saturating_mul(height) > MOST_PIXELS {
        return Err("it is too large".into());
    }
    let mut pixels = vec![0; reader.output_buffer_size().ok_or("it is too large")?];
    let samples = reader.next_frame(&mut pixels)?.color_type.samples();
    let scale = width.max(height).div_ceil(LONGEST_SIDE).max(1);
    let size = [width / scale, height / scale];
    let mut sums = vec![0; size[0] * size[1] * 3];
    for y in 0..size[1] * scale {
        for x in 0..size[0] * scale {
            let (from, to) = ((y * width + x) * samples, (y / scale * size[0] + x / scale) * 3);
            for colour in 0..3 {
                sums[to + colour] += u32::from(pixels[from + if samples < 3 { 0 } else { colour }]);
            }
        }
    }
    let (rgb, mut jpeg) = (Vec::from_iter(sums.iter().map(|sum| (*sum as usize / (scale * scale)) as u8)), Vec::new());
    jpeg_encoder::Encoder::new(&mut jpeg, QUALITY).encode(
        &rgb,
        size[0] as u16,
        size[1] as u16,
        jpeg_encoder::ColorType::Rgb,
    )?;
    Ok(Shrunk { jpeg, size, scale, is_black: rgb.iter().all(|colour| *colour == 0) })
}

impl Phone<'_> {
    pub(super) async fn screenshot(&mut self, asked: &Picture) -> Outcome {
        let app = self.foreground().await?;
        self.admit(&app).await?;
        let output = self.device.read(Command::new("screencap -p")).await?;
        // Another app may have come forward while the person was asked.
        self.admit(&self.foreground().await?).await?;
        let failed = |why: String| {
            Fault::new(
                FaultKind::Device,
                format!("The device gave no picture: {why}"),
                "The app may forbid pictures; read the screen",
            )
        };
        // A device with several displays warns of that first.
        let start = output.bytes.windows(SIGNATURE.len()).position(|window| window == SIGNATURE);
        let png = output.bytes[start.ok_or_else(|| failed(cited(output.text().trim())))?..].to_vec();
        let blob = |name: &str, mime: &str, bytes: &[u8]| Blob {
            name: name.into(),
            mime: mime.into(),
            base64: BASE64_STANDARD.encode(bytes),
            path: None,
        };
        if let Some(name) = &asked.filename {
            return Ok(Reply {
                files: vec![blob(name, "image/png", &png)],
                ..Reply::new("", json!({ "app": self.app }))
            });
        }
        let shrinking = tokio::task::spawn_blocking(move || shrink(&png).map_err(|error| error.to_string()));
        let Shrunk { jpeg, size: [width, height], scale, is_black } =
            shrinking.await.unwrap_or_else(|error| Err(error.to_string())).map_err(failed)?;
        self.memory.picture_scale = Some(scale as u32);
        let black = if is_black { "; it is all black, so the screen is off or the app forbids pictures" } else { "" };
        let text = format!(
            "a picture of app {}, {width}x{height}; tap its points with space: \"screenshot\"{black}",
            self.app
        );
        let data = json!({ "app": self.app, "width": width, "height": height, "scale": scale });
        Ok(Reply { images: vec![blob("screen", "image/jpeg", &jpeg)], ..Reply::new(text, data) })
    }
}
