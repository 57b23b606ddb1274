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

type Pixel = [u8; 4];
type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Red, blue, green and alpha in 16 bits each, so that one addition sums them all. A release is linked for size, which vectorises no loop.
fn in_lanes(pixel: Pixel) -> u64 {
    let packed = u64::from(u32::from_le_bytes(pixel));
    (packed | (packed << 24)) & 0x00ff_00ff_00ff_00ff
}

#[inline(always)]
fn add_row(sums: &mut [u64], row: &[Pixel], block_width: usize) {
    for (sum, block) in sums.iter_mut().zip(row.chunks_exact(block_width)) {
        *sum += block.iter().copied().map(in_lanes).sum::<u64>();
    }
}

/// A PNG's pixels, averaged in square blocks; how many there are each way; and a block's side.
fn averaged(bytes: &[u8]) -> Result<(Vec<Pixel>, [usize; 2], usize), Failure> {
    let mut decoder = png::Decoder::new(std::io::Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::ALPHA | png::Transformations::STRIP_16);
    let mut reader = decoder.read_info()?;
    let [width, height] = [reader.info().width, reader.info().height].map(|side| side as usize);
    let (samples, scale) = (reader.output_color_type().0.samples(), width.max(height).div_ceil(LONGEST_SIDE).max(1));
    if width.max(height) > LONGEST_SCREEN || samples != 4 || reader.info().interlaced {
        return Err("it is not what screencap writes".into());
    }
    let size = [width / scale, height / scale];
    let mut pixels = vec![Pixel::default(); size[0] * size[1]];
    // Multiplying is much quicker than dividing.
    let share = (1_u64 << 16) / (scale * scale) as u64;
    let mut sums = vec![0_u64; size[0]];
    for shrunk in pixels.chunks_exact_mut(size[0].max(1)) {
        sums.fill(0);
        for _ in 0..scale {
            let row = reader.next_row()?.ok_or("it ends early")?.data().as_chunks().0;
            // Most phones are halved or cut to a third, and a width that the compiler knows is summed much sooner.
            match scale {
                2 => add_row(&mut sums, row, 2),
                3 => add_row(&mut sums, row, 3),
                _ => add_row(&mut sums, row, scale),
            }
        }
        for (pixel, sum) in shrunk.iter_mut().zip(&sums) {
            let mean = |lane: u64| ((((sum >> (16 * lane)) & 0xffff) * share) >> 16) as u8;
            *pixel = [mean(0), mean(2), mean(1), u8::MAX];
        }
    }
    Ok((pixels, size, scale))
}

fn shrink(bytes: &[u8]) -> Result<Shrunk, Failure> {
    let ((pixels, size, scale), mut jpeg) = (averaged(bytes)?, Vec::new());
    jpeg_encoder::Encoder::new(&mut jpeg, QUALITY).encode(
        pixels.as_flattened(),
        size[0] as u16,
        size[1] as u16,
        jpeg_encoder::ColorType::Rgba,
    )?;
    Ok(Shrunk { jpeg, size, scale, is_black: pixels.iter().all(|pixel| pixel[..3] == [0; 3]) })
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
    fn each_block_is_averaged_with_or_without_an_alpha_channel() {
        for (colours, samples) in [(png::ColorType::Rgb, 3), (png::ColorType::Rgba, 4)] {
            let row = |blue: u8| [0, 100, 200, 240, 9].map(|red| [red, 7, blue, 255][..samples].to_vec()).concat();
            let mut bytes = Vec::new();
            let mut encoder = png::Encoder::new(&mut bytes, 5, 1402);
            encoder.set_color(colours);
            encoder.write_header().unwrap().write_image_data(&[row(10), row(30)].concat().repeat(701)).unwrap();
            let expected = [[50, 7, 20, 255], [220, 7, 20, 255]].repeat(701);
            assert_eq!(averaged(&bytes).unwrap(), (expected, [2, 701], 2));
        }
    }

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
