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
/// Its blocks of pixels still add up within 16 bits.
const LONGEST_SCREEN: usize = 16_000;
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
    let (samples, scale) = (reader.output_color_type().0.samples(), width.max(height).div_ceil(LONGEST_SIDE).max(1));
    if width.max(height) > LONGEST_SCREEN || samples < 3 || reader.info().interlaced {
        return Err("it is not what screencap writes".into());
    }
    let size = [width / scale, height / scale];
    let (mut rgb, mut jpeg) = (Vec::with_capacity(size[0] * size[1] * 3), Vec::new());
    // Multiplying is much quicker than dividing.
    let share = (1_u32 << 16) / (scale * scale) as u32;
    let mut sums = vec![0_u16; width * samples];
    for _ in 0..size[1] {
        sums.fill(0);
        for _ in 0..scale {
            let row = reader.next_row()?.ok_or("it ends early")?;
            sums.iter_mut().zip(row.data()).for_each(|(sum, sample)| *sum += u16::from(*sample));
        }
        for block in sums.chunks_exact(samples * scale) {
            let add = |[r, g, b]: [u16; 3], pixel: &[u16]| [r + pixel[0], g + pixel[1], b + pixel[2]];
            rgb.extend(block.chunks_exact(samples).fold([0; 3], add).map(|sum| ((u32::from(sum) * share) >> 16) as u8));
        }
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_picture_is_shrunk_by_a_whole_factor_and_a_cut_one_is_refused() {
        for (shade, is_black) in [(0, true), (255, false)] {
            let mut bytes = Vec::new();
            let mut encoder = png::Encoder::new(&mut bytes, 10, 2900);
            encoder.set_color(png::ColorType::Rgba);
            encoder.write_header().unwrap().write_image_data(&[shade, 0, 0, 255].repeat(29_000)).unwrap();
            let shrunk = shrink(&bytes).unwrap();
            assert_eq!((shrunk.size, shrunk.scale, shrunk.is_black), ([3, 966], 3, is_black));
            assert!(shrink(&bytes[..bytes.len() / 2]).is_err());
        }
    }
}
